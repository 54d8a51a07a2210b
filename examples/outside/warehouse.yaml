# rware: each of two robots must deliver a shelf. A fleet manager tells it its next place, and where the other is.
domain: gymnasium
simulated: true
options:
  id: rware:rware-tiny-2ag-v2
  seconds: 0.5
  max_steps: 80
  read:
    loaded: obs[2]
    facing: "[obs[6] - obs[5], obs[4] - obs[3]]"
    out: "[3 * ((obs[0] + 1) // 3), obs[1]] if not obs[7] else [obs[0], 9] if obs[1] < 9 else [4 + agent, 10]"
    next: "[4 + agent, 0] if reward else out if loaded else [env.request_queue[agent].x, env.request_queue[agent].y]"
    seen: "[[(p[0] - obs[0]) * facing[0] + (p[1] - obs[1]) * facing[1], (p[0] - obs[0]) * facing[1] - (p[1] - obs[1]) * facing[0]] for p in [next, [env.agents[1 - agent].x, env.agents[1 - agent].y]]]"
    ahead: seen[0][0]
    left: seen[0][1]
    other: seen[1:]
  picture: {bounds: [-0.5, -10.5, 9.5, 0.5], robot: "[obs[0], -obs[1], atan2(-facing[1], facing[0])]"}
task:
  name: warehouse
  goal: Drive to each place that you are told, and lift the shelf there to deliver it. A red robot is loaded. Pass the other robot on the right.
  features: [{name: loaded, categories: [no, yes]}, {name: ahead, label: Its place ahead}, {name: left, label: Its place to the left}, {name: other, label: Other robot, each: [{name: ahead}, {name: left}], most: 1}]
  actions: [NOOP, FORWARD, LEFT, RIGHT, TOGGLE_LOAD]
  keys: {NOOP: " ", FORWARD: w, LEFT: a, RIGHT: d, TOGGLE_LOAD: e}
episode: {success: "reward >= 1", evaluations: 40}
script: {function: "teachers.py:warehouse"}
