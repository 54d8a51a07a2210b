# Two bases learn to follow the wall on their right. See docs/hardware.md.
# `--body hardware --robots 1` also drives the base of `python examples/ir_sim/base.py examples/ir_sim/room.yaml --show`.
name: walls
domain: walls  # a simulated room, for --body sim and --body emulator
robots: 2
policy: common

task:
  name: wall_following
  goal: >-
    Follow the wall on the right. Turn left when something is within 0.36 m ahead. Otherwise bear left
    if the right reads under 0.32 m, bear right if over 0.44 m, and go forward in between.
  features:  # `high` is also what a sector reads with nothing in range
    - {name: front, low: 0, high: 1.0, unit: m, label: Room ahead}
    - {name: right, low: 0, high: 1.0, unit: m, label: Room to the right}
  actions: [forward, left, bear_left, bear_right]
  keys: {forward: w, left: s, bear_left: a, bear_right: d}
  labels: {forward: drive 10 cm, left: turn 26° on the spot, bear_left: curve left, bear_right: curve right}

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
