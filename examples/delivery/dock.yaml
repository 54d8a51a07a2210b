# The second skill: docking. It goes most of the way by the first.
domain: python
options: {world: "hall.py:Hall"}
simulated: true
robots: 3

task:
  name: dock
  goal: Approach your dock. From 0.6 m on, creep if it is within 20° of ahead, and otherwise turn towards it.
  features:
    - {name: dock_distance, low: 0, high: 5, unit: m}
    - {name: dock_bearing, low: -180, high: 180, unit: deg, sides: [to the right, to the left]}
  actions: [approach, creep, left, right]
  keys: {approach: g, creep: w, left: a, right: d}
  symmetries: [{negate: [dock_bearing], actions: [[left, right]]}]

driver_options:
  primitives:
    approach: {policy: go.json, given: {distance: dock_distance, bearing: dock_bearing}}

episode: {success: dock_distance < 0.1, seconds: 35}

script: {function: "teachers.py:dock", skills: {go: "teachers.py:go"}}
