"""What a policy has learned, in the words of its task."""
