# A weak car must rock to and fro to get up a hill.
domain: gymnasium
simulated: true
options: {id: MountainCarContinuous-v0, seconds: 0.05, max_steps: 300}
task:
  name: mountain_car
  goal: Push the way that the car rolls, and harder the faster it rolls, until it reaches the flag.
  features:
    - {name: position, low: -1.2, high: 0.6}
    - {name: speed, low: -0.07, high: 0.07}
  actions:
    - {name: push, parameters: [{name: force, low: -1, high: 1, label: Force to the right}]}
episode: {success: "terminated and reward > 90", evaluations: 40}
script: {function: "teachers.py:mountain_car"}
