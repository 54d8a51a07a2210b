"""The bytes of each protocol, with no I/O. docs/protocols.md names the source of each layout."""
