# A base learns to follow the wall on its right from a stick, with any speed and turn. See docs/skills.md.
name: walls
domain: walls  # a simulated room, for --body sim and --body emulator
robots: 1

task:
  name: steering
  goal: >-
    Follow the wall on the right, keeping the right at about 0.4 m. As a wall comes up ahead, slow down and turn left.
  features:
    - {name: front, low: 0, high: 1.0, unit: m, label: Room ahead}
    - {name: right, low: 0, high: 1.0, unit: m, label: Room to the right}
  actions:
    - name: drive
      parameters:
        - {name: speed, low: 0, high: 0.2, tolerance: 0.05, unit: m/s}
        - {name: turn, low: -1, high: 1, tolerance: 0.2, unit: rad/s, label: Turn to the left}

driver: base
driver_options:
  features:
    front: {scan: scan, from: -35, to: 35}
    right: {scan: scan, from: -70, to: -40}
  primitives:  # a parameter's name stands in the place of a number
    drive: {linear: speed, angular: turn, seconds: 0.4}

script:
  function: teacher.py:steer
