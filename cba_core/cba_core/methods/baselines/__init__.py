"""The published methods and other rivals, which `default` is measured against."""
