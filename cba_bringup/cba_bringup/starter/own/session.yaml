# A task of your own. Check it with `cba check session.yaml`, and teach it with `cba run session.yaml`.
robots: 2
policy: common  # or individual: one policy for each robot

task:
  name: delivery
  features:
    # A range is optional. It tells the learner what "far from anything seen" means.
    - {name: to_door, low: -5, high: 5, unit: m}
    - {name: door, categories: [open, shut]}
    # A shared feature is told to teammates whenever it changes...
    - {name: knocking, categories: [0, 1], source: shared}
    # ...and a computed one sums up what they have told: count, any, full, min or max.
    - {name: others_knocking, compute: {op: count, of: knocking}}
  actions: [left, right, knock, deliver]
  keys: {left: a, right: d, knock: k, deliver: s}
  # Optional: with the corridor mirrored, the right answer is mirrored too.
  symmetries:
    - {negate: [to_door], actions: [[left, right]]}

# The body. This one is simulated by a class in body.py.
domain: python
simulated: true  # nothing real can move, so the policy may be tested in the background
options:
  body: body.py:Courier
  max_steps: 40
# For a Gymnasium environment:  domain: gymnasium  and  options: {id: CartPole-v1}
# For a real robot on ROS topics, leave out `domain` and `simulated`:  body: hardware  and  driver: base

# With `--teacher scripted`, this function teaches in your place.
script:
  function: teacher.py:teach
