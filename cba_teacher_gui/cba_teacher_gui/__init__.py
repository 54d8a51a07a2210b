"""Front ends for the teacher: web console, terminal and RViz markers."""
