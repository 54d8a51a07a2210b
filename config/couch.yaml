# Furniture moving: robot1 carries the front of the couch and robot2 the rear. Each learns its own policy.
domain: couch
robots: 2
policy: individual
