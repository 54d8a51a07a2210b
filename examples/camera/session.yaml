# A base learns to avoid obstacles by camera alone. No laser guards it. It needs the extras `mujoco` and `vision`.
# Start `python base.py`, and then `cba run session.yaml` in another terminal. See docs/base-driver.md.
name: camera
body: hardware  # as far as cba can tell

task:
  name: free_or_blocked
  goal: Go forward while the floor ahead is free for 0.7 m, which is up to the middle of the picture. Otherwise turn.
  features:
    - {name: view, image: true, encoder: timm/resnet18.a1_in1k}
  actions: [forward, turn]
  keys: {forward: w, turn: a}

driver: base
driver_options:
  cmd_vel_timeout: 0.5
  guard: false  # it has no laser, so only the policy keeps it from an obstacle
  features:
    view: {image: camera/image_raw}
  primitives:
    forward: {linear: 0.25, seconds: 0.5}
    turn: {angular: 0.8, seconds: 0.5}
