# As ../outside/spread.yaml, but each robot sets its thrusters. The first number of an action does nothing.
domain: pettingzoo
simulated: true
options:
  id: mpe2.simple_spread_v3
  make: {N: 3, max_cycles: 50, continuous_actions: true}
  read: {vx: "obs[0]", vy: "obs[1]", landmarks: "obs[4:10]", others: "obs[10:14]"}
task:
  name: spread
  goal: Go to the nearest landmark that no other robot is nearer to, or else to the one furthest from the others.
  features:
    - {name: vx, label: Speed to the right}
    - {name: vy, label: Speed upwards}
    - {name: landmarks, each: [{name: x}, {name: y}], most: 3}
    - {name: others, each: [{name: x}, {name: y}], most: 2}
  actions:
    - name: thrust
      parameters:
        - {name: unused, low: 0, high: 1}
        - {name: left, low: 0, high: 1}
        - {name: right, low: 0, high: 1}
        - {name: down, low: 0, high: 1}
        - {name: up, low: 0, high: 1}
episode:
  success: all(hypot(a.x, a.y) < 0.25 or any(hypot(a.x - b.x, a.y - b.y) < 0.25 for b in others) for a in landmarks)
  evaluations: 40
script: {function: "teachers.py:spread"}
