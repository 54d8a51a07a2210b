"""Real sessions, hosts and faults, set up for the live measurements and for the tests alike."""
