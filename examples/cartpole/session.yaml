# A Gymnasium environment as the body.
domain: gymnasium
options: {id: CartPole-v1}
simulated: true

# Optional. Without it the features are x0, x1, ... and the actions 0, 1, ...
task:
  name: cartpole
  features:
    - {name: position, low: -2.4, high: 2.4, unit: m}
    - {name: speed, unit: m/s}
    - {name: tilt, low: -0.21, high: 0.21, unit: rad}
    - {name: spin, unit: rad/s}
  actions: [left, right]
  keys: {left: a, right: d}
  symmetries:
    - {negate: [position, speed, tilt, spin], actions: [[left, right]]}

script:
  function: teacher.py:balance
