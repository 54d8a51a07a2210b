"""An AIBO that runs Tekkotsu."""
