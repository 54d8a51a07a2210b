# For comparison: the round of round.yaml as one flat policy, with all that its skills sense and do.
domain: python
options: {world: "hall.py:Hall", max_steps: 1000000}
simulated: true
robots: 3

task:
  name: flat
  goal: >-
    Dock if the battery is under 50%. Otherwise take a parcel to the depot and unload it, or fetch one from a
    station that has stock, is not taken and has not been visited. Wait if there is none.
  features:
    - {name: battery, low: 0, high: 100, unit: "%"}
    - {name: carrying, categories: [0, 1], words: ["no", "yes"]}
    - {name: fault, categories: [0, 1], words: ["no", "yes"]}
    - {name: depot_distance, low: 0, high: 5, unit: m}
    - {name: depot_bearing, low: -180, high: 180, unit: deg}
    - {name: dock_distance, low: 0, high: 5, unit: m}
    - {name: dock_bearing, low: -180, high: 180, unit: deg}
    - name: stations
      most: 5
      each:
        - {name: id, categories: [1, 2, 3, 4, 5]}
        - {name: distance, low: 0, high: 5, unit: m}
        - {name: bearing, low: -180, high: 180, unit: deg}
        - {name: stock, categories: [0, 1], words: ["no", "yes"]}
        - {name: taken, categories: [0, 1], words: ["no", "yes"]}
        - {name: visits, categories: [0, 1, 2], compute: "min(times(it.distance < 0.4), 2)"}
  actions: [forward, creep, left, right, unload, wait]
  symmetries: [{negate: [depot_bearing, dock_bearing, stations.bearing], actions: [[left, right]]}]

episode:
  success: times('unload') >= 2
  failure: battery < 1 or fault or any(s.visits > 1 for s in stations)
  seconds: 150

script: {function: "teachers.py:deliver_by_steps"}
