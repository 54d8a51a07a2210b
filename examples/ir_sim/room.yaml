# The room to teach in. The keys are ir-sim's.
world: {width: 3.4, height: 2.8, step_time: 0.025, offset: [-0.2, -0.2]}

robot:
  - kinematics: {name: diff}
    shape: {name: circle, radius: 0.1}
    state: [1.0, 0.4, 0]
    acce: [2.0, 8.0]  # m/s² and rad/s²
    vel_max: [0.3, 2.0]
    vel_min: [-0.3, -2.0]
    sensors:  # 5 Hz, and mounted sideways
      - {name: lidar2d, scan_time: 0.2, number: 360, angle_range: 6.2657, range_min: 0.16, range_max: 3.5,
         noise: true, std: 0.015, offset: [0, 0, 1.5708]}

obstacle:
  - shape: {name: linestring, vertices: [[0, 0], [3, 0], [3, 1.4], [1.8, 1.4], [1.8, 2.4], [0, 2.4], [0, 0]]}
    state: [0, 0, 0]
