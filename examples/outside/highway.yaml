# highway-env: drive for 30 s without a crash, and do not end up dawdling on a free road.
domain: gymnasium
simulated: true
options:
  id: highway_env:highway-fast-v0
  seconds: 1
  make:
    config:
      observation: {type: Kinematics, normalize: false, see_behind: true, vehicles_count: 8}
      action: {type: DiscreteMetaAction, target_speeds: [15, 20, 25, 30]}
  read: {offset: "obs[0][2]", speed: "obs[0][3]", cars: "[car[1:4] for car in obs[1:] if car[0]]"}
  picture: {bounds: [-32.7, -13.6, 76.4, 13.6], robot: "[0, 0, 0]"}
task:
  name: highway
  goal: Keep to 25 m/s. Pass a slower car on a free side, the left first, or else slow down behind it.
  features:
    - {name: offset, low: 0, high: 8, unit: m, label: From the left lane}
    - {name: speed, low: 15, high: 30, unit: m/s}
    - {name: cars, most: 7, each: [{name: x, unit: m, label: ahead}, {name: y, unit: m, label: to the right}, {name: vx, unit: m/s, label: faster}]}
  actions: [LANE_LEFT, IDLE, LANE_RIGHT, FASTER, SLOWER]
  keys: {LANE_LEFT: w, IDLE: " ", LANE_RIGHT: s, FASTER: d, SLOWER: a}
episode:
  success: not info.crashed and (speed > 23 or any(0 < car.x < 50 and abs(car.y) < 2 for car in cars))
  evaluations: 20
script: {function: "teachers.py:highway"}
