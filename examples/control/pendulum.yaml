# Swing a pendulum up, and balance it.
domain: gymnasium
simulated: true
options: {id: Pendulum-v1, seconds: 0.05}
task:
  name: pendulum
  goal: Swing it up by pushing the way that it turns, then hold it upright.
  features:
    - {name: height, low: -1, high: 1}
    - {name: lean, low: -1, high: 1, label: Lean to the left}
    - {name: spin, low: -8, high: 8, unit: rad/s}
  actions:
    - {name: push, parameters: [{name: torque, low: -2, high: 2, unit: N m, label: Torque anticlockwise}]}
  symmetries:
    - {negate: [lean, spin, push.torque]}
episode: {success: "truncated and height > 0.95 and abs(spin) < 1", evaluations: 40}
script: {function: "teachers.py:pendulum"}
