"""Sockets, framing and waiting for messages, which every protocol needs."""
