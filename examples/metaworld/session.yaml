# One description for all 50 of Meta-World's tasks. It needs: pip install metaworld
domain: gymnasium
simulated: true
options:
  id: placements:MetaWorld
  make: {env_name: pick-place-v3, camera_name: behindGripper}
  seconds: 0.04
  read:
    hand: obs[0:3]
    opening: obs[3]
    thing: obs[4:7]
    other: obs[11:14]
    goal: obs[36:39]
  reach: {gain: 15, steps: 15, pushes: true, values: {open: -1, shut: 0.8}}
task:
  name: arm
  goal: Bring the thing to the goal.
  features:
    - {name: hand, point: 3}
    - {name: opening, low: 0, high: 1}
    - {name: thing, point: 3}
    - {name: other, point: 3, label: second thing}
    - {name: goal, point: 3}
  actions:
    - name: reach
      parameters:
        - {name: to, point: 3, moves: hand, low: [-0.6, 0.3, -0.1], high: [0.6, 1.1, 0.6], tolerance: 0.025}
        - {name: grip, categories: [open, shut]}
episode:
  success: info.success
script: {function: "teachers.py:pick_place"}
