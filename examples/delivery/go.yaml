# The first skill: going to a place. See docs/tutorials/delivery.md.
domain: python
options: {world: "hall.py:Practice"}
simulated: true
robots: 3

task:
  name: go
  goal: Go to your ring. Drive forward if it is within 20° of ahead, and otherwise turn towards it.
  features:
    - {name: distance, low: 0, high: 5, unit: m}
    - {name: bearing, low: -180, high: 180, unit: deg, sides: [to the right, to the left]}
  actions: [forward, left, right]
  keys: {forward: w, left: a, right: d}
  symmetries: [{negate: [bearing], actions: [[left, right]]}]

episode: {success: distance < 0.4, seconds: 25}

script: {function: "teachers.py:go"}
