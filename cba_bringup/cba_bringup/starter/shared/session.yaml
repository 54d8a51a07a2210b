# Three robots, one charger. Check it with `cba check session.yaml`, and teach it with `cba run session.yaml`.
robots: 3

task:
  name: warehouse
  features:
    - {name: battery, low: 0, high: 100, unit: "%"}
    - {name: to_shelf, low: -3, high: 3, unit: m}
    # Each robot tells its teammates whether it is at the charger, and so knows whether one of them is.
    - {name: charging, categories: [0, 1], source: shared}
    - {name: charger_taken, categories: [0, 1], compute: {op: any, of: charging}}
  actions: [left, right, pick, charge, wait]

domain: python
simulated: true  # nothing real can move, so the policy may be tested in the background
options:
  world: world.py:Warehouse
  make: {drain: 4.0}  # arguments for the class
  max_steps: 25  # for each robot
  episodes: 30  # in each evaluation

script:
  function: teacher.py:teach
  patience: 10  # a scripted session ends after this many episodes with nothing to teach
