"""An AIBO that runs URBI 1.x."""
