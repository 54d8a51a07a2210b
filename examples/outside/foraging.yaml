# lbforaging: two robots must lift each piece of food together. Positions are taken from the robot's own.
domain: gymnasium
simulated: true
options:
  id: lbforaging:Foraging-8x8-2p-2f-coop-v3
  seconds: 0.5
  read:
    food: "[[obs[i + 1] - obs[7], obs[i] - obs[6]] for i in [0, 3] if obs[i + 2]]"
    other: "[[obs[10] - obs[7], obs[9] - obs[6]]]"
  picture: {bounds: [-0.5, -7.5, 7.5, 0.5], robot: "[obs[7], -obs[6]]"}
task:
  name: foraging
  goal: Go next to the northernmost food, round whatever is in the way, and load it.
  features:
    - {name: food, each: [{name: x, label: east}, {name: y, label: south}], most: 2}
    - {name: other, each: [{name: x, label: east}, {name: y, label: south}], most: 1}
  actions: [NONE, NORTH, SOUTH, WEST, EAST, LOAD]
  keys: {NONE: " ", NORTH: w, SOUTH: s, WEST: a, EAST: d, LOAD: e}
episode: {success: "len(food) == 0", evaluations: 40}
script: {function: "teachers.py:foraging"}
