"""Sony AIBO: beacon homing by camera, under either of two protocols."""
