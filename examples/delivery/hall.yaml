# The hall and its three bases. The keys are ir-sim's. Bases that meet push each other aside.
world: {width: 6, height: 6, offset: [-3, -3], step_time: 0.5, collision_mode: contact}

robot:
  - number: 3
    distribution: {name: manual}
    kinematics: {name: diff}
    shape: {name: circle, radius: 0.1}
    state: [[-1, 0, 0], [0, 0, 0], [1, 0, 0]]
    vel_max: [0.5, 1.0]
    vel_min: [-0.5, -1.0]
