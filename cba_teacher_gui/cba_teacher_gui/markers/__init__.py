"""The scene and the robots' menus, as RViz markers."""
