# Beacon homing by three bases in Gazebo. sightings.py tells them which beacons they see, from their true poses.
# In the checkout, run the first three commands each in a terminal of its own:
#   GZ_SIM_RESOURCE_PATH=$PWD/examples/gazebo ros2 run ros_gz_sim gzserver --ros-args -p world_sdf_file:=examples/gazebo/beacons.sdf
#   ros2 run ros_gz_bridge parameter_bridge --ros-args -p config_file:=examples/gazebo/beacons.bridge.yaml
#   python examples/gazebo/sightings.py
#   cba run beacon --out taught
#   cba run examples/gazebo/beacons.yaml --from taught
domain: beacon  # for its task and its scripted teacher
body: hardware  # with the next two lines: the robots are in another simulator, behind their topics
simulated: true
use_sim_time: true
addresses: [robot1, robot2, robot3]

driver: base
driver_options:
  guard: false  # they have no laser
  features:
    B1_d: {topic: sightings, type: std_msgs/msg/Float64MultiArray, field: data.0}
    B1_a: {topic: sightings, type: std_msgs/msg/Float64MultiArray, field: data.1}
    B2_d: {topic: sightings, type: std_msgs/msg/Float64MultiArray, field: data.2}
    B2_a: {topic: sightings, type: std_msgs/msg/Float64MultiArray, field: data.3}
    B3_d: {topic: sightings, type: std_msgs/msg/Float64MultiArray, field: data.4}
    B3_a: {topic: sightings, type: std_msgs/msg/Float64MultiArray, field: data.5}
    myBeaconID: {topic: sightings, type: std_msgs/msg/Float64MultiArray, field: data.6}
  primitives:  # as long as those of cba's own simulator
    Forward: {linear: 0.3, seconds: 0.6, whole: true}
    Left: {angular: 1, seconds: 0.35, whole: true}
    Right: {angular: -1, seconds: 0.35, whole: true}
    Search: {angular: 1.25, seconds: 0.8, whole: true}
    Stop: {topic: park, type: std_msgs/msg/Empty, seconds: 0.5}

episode:
  success: myBeaconID == 1 and B1_nr == 0 or myBeaconID == 2 and B2_nr == 0 or myBeaconID == 3 and B3_nr == 0
  seconds: 120
  reset:
    set_pose: /world/room/set_pose
    place:
      robot1: &start {x: [-0.5, 0.5], y: [-0.5, 0.5], yaw: [-3.14, 3.14]}
      robot2: *start
      robot3: *start
    apart: 0.35
