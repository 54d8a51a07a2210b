# Two bases learn to follow the wall on their right. docs/hardware.md walks through this file.
name: walls
domain: walls  # a simulated room, for --body sim and --body emulator
robots: 2
policy: common

task:
  name: wall_following
  features:  # `high` is also what a sector reads with nothing in range
    - {name: front, low: 0, high: 1.0, unit: m}
    - {name: right, low: 0, high: 1.0, unit: m}
  actions: [forward, left, bear_left, bear_right]
  keys: {forward: w, left: s, bear_left: a, bear_right: d}

driver: base
driver_options:
  features:  # the nearest return, between two bearings in degrees; left is positive
    front: {scan: scan, from: -35, to: 35}
    right: {scan: scan, from: -70, to: -40}
  primitives:  # m/s, rad/s and seconds
    forward: {linear: 0.2, seconds: 0.5}
    left: {angular: 0.9, seconds: 0.5}
    bear_left: {linear: 0.15, angular: 0.5, seconds: 0.5}
    bear_right: {linear: 0.15, angular: -0.5, seconds: 0.5}

script:
  function: teacher.py:follow_wall
