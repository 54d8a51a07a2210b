# Two arms learn one policy for sorting balls. They have no planner, and pass through each other.
# Start `python arms.py --show`, which needs the extra `mujoco`, and then `cba run session.yaml` in another terminal.
# Press R. Click a ball and a bin and press S to sort it, or click a ball and press F to pass it.
# After a spoilt batch, press P to go on. docs/skills.md explains the primitives.
name: arms
robots: [{name: arm1, address: arm1}, {name: arm2, address: arm2}]
body: hardware  # as far as cba can tell
policy: common

task:
  name: sort
  goal: >-
    Put your nearest ball in the bin of its colour. If your teammate has none and you have two or more,
    pass the ball that lies furthest to the right, towards it. Wait if you have none.
  features:
    - name: balls
      most: 5
      each:
        - {name: x, low: 0, high: 0.6, unit: m}
        - {name: y, low: -0.3, high: 0.3, unit: m}
        - {name: red, low: 0, high: 1}
        - {name: green, low: 0, high: 1}
        - {name: blue, low: 0, high: 1}
    - {name: left, low: 0, high: 5, source: shared, label: Balls left}
    - {name: teammate_left, compute: {op: min, of: left, default: 1}, label: Teammate's balls}
    - {name: batch, categories: [working, done, spoilt]}
  actions:
    - {name: sort, parameters: [{name: ball, of: balls}, {name: bin, categories: [red, yellow, blue]}]}
    - {name: pass, parameters: [{name: ball, of: balls}]}
    - wait
  keys: {sort: s, pass: f, wait: w}

# A batch is spoilt if a ball goes in the wrong bin, or if none is passed. One arm is always dealt three or four more.
episode: {success: "batch == 'done'", failure: "batch == 'spoilt'", seconds: 120, put_back: false}

driver: base
driver_options:
  frame: base_link
  features:
    balls:
      topic: balls
      type: visualization_msgs/msg/MarkerArray
      list: markers
      position: pose
      each: {red: color.r, green: color.g, blue: color.b}
    left: {topic: left, type: std_msgs/msg/UInt8, field: data}
    batch: {topic: /batch, type: std_msgs/msg/UInt8, field: data}
  primitives:
    sort:
      action: grasp
      type: cba_msgs/action/Skill
      goal: {name: ball.id}
      then: {action: drop, type: cba_msgs/action/Skill, goal: {name: bin}}
    pass:
      action: grasp
      type: cba_msgs/action/Skill
      goal: {name: ball.id}
      then: {action: drop, type: cba_msgs/action/Skill, goal: {name: teammate}}
    wait: {seconds: 0.3}

script:
  function: teacher.py:sort
  seconds: 0.5
  begins_tests: true
