"""The terminal teacher."""
