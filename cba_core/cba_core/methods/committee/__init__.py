"""The default method's classifier. Start with `vote.py`."""

from cba_core.methods.committee.vote import MEMBERS, Committee

__all__ = ["MEMBERS", "Committee"]
