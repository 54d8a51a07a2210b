# Two arms learn one policy for sorting cubes. Start arms.py first; docs/skills.md walks through this file.
name: arms
robots: [{name: arm1, address: arm1}, {name: arm2, address: arm2}]
body: hardware  # as far as cba can tell
policy: common

task:
  name: sort
  goal: Look, grasp the cube, and put it in the bin of its colour. After a failed grasp, look again.
  features:
    - {name: red, low: 0, high: 1}
    - {name: holding, categories: [0, 1]}
    - {name: did, compute: {op: last_action}}
    - {name: outcome, compute: {op: last_outcome}}
  actions: [look, grasp, red_bin, blue_bin]
  keys: {look: l, grasp: g, red_bin: a, blue_bin: d}

driver: base
driver_options:
  features:
    red: {topic: red, type: std_msgs/msg/Float32, field: data}
    holding: {topic: holding, type: std_msgs/msg/Bool, field: data}
  primitives:
    look: {service: look, type: std_srvs/srv/Trigger}
    grasp: {action: move, type: cba_msgs/action/Skill, goal: {name: grasp}, timeout: 20}
    red_bin: {action: move, type: cba_msgs/action/Skill, goal: {name: red_bin}, timeout: 20}
    blue_bin: {action: move, type: cba_msgs/action/Skill, goal: {name: blue_bin}, timeout: 20}

script:
  function: teacher.py:sort
  seconds: 0.5
