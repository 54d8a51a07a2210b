"""The default method's classifier. Start with `vote.py`."""

from cba_core.methods.default.committee.vote import MEMBERS, Committee

__all__ = ["MEMBERS", "Committee"]
