"""QRIO, or any robot behind qrio_server.py."""
