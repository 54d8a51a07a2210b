domain: python
options: {body: world.py:Table, seconds: 0.1}
phases: {start: teleoperation}
task:
  features:
    - {name: hand, point: 3, orientation: yaw}
    - {name: puck, point: 3}
    - {name: balls, each: [{name: x}, {name: y}, {name: colour, categories: [red, green, blue]}]}
  actions:
    - name: reach
      parameters:
        - {name: to, point: 3, orientation: yaw, low: [-0.5, 0.4, 0], high: [0.5, 1, 0.4], moves: hand}
        - {name: grip, categories: [open, closed]}
    - {name: pick, parameters: [{name: ball, of: balls}]}
