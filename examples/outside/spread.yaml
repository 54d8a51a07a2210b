# mpe2: three robots must each stand on a landmark, with no word between them.
domain: pettingzoo
simulated: true
options:
  id: mpe2.simple_spread_v3
  make: {N: 3, max_cycles: 50}
  read: {vx: "obs[0]", vy: "obs[1]", landmarks: "obs[4:10]", others: "obs[10:14]"}
task:
  name: spread
  goal: Go to the nearest landmark that no other robot is nearer to, or else to the one furthest from the others.
  features:
    - {name: vx, label: Speed to the right}
    - {name: vy, label: Speed upwards}
    - {name: landmarks, each: [{name: x}, {name: y}], most: 3}
    - {name: others, each: [{name: x}, {name: y}], most: 2}
  actions: [coast, left, right, down, up]
  keys: {coast: " ", left: a, right: d, down: s, up: w}
  symmetries:
    - {negate: [vx, landmarks.x, others.x], actions: [[left, right]]}
    - {negate: [vy, landmarks.y, others.y], actions: [[down, up]]}
episode:
  success: all(hypot(a.x, a.y) < 0.25 or any(hypot(a.x - b.x, a.y - b.y) < 0.25 for b in others) for a in landmarks)
  evaluations: 40
script: {function: "teachers.py:spread"}
