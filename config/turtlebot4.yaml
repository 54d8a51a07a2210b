# A TurtleBot 4, to be taught anything that needs only its laser, such as wall following. It is simulated unless
# --body says otherwise. With --body hardware, give --address for each robot that has a namespace.
# This computer must run the same distribution of ROS 2 as the robot. `cba init --robot` writes a file like this one.
domain: walls
robots: 1

# A robot on another computer is found only with this line, which opens the session to the whole subnet.
# With it, cba also uses the discovery server that the robot's set-up has put in ROS_DISCOVERY_SERVER.
# network: subnet

task:
  name: turtlebot4
  goal: >-  # shown to the teacher; put your own here
    Follow the wall on the right. Turn left when something is within 0.42 m ahead. Otherwise bear left
    if the right reads under 0.38 m, bear right if over 0.50 m, and go forward in between.
  features:
    - {name: front, low: 0, high: 1.0, unit: m, label: Room ahead}
    - {name: left, low: 0, high: 1.0, unit: m, label: Room to the left}
    - {name: right, low: 0, high: 1.0, unit: m, label: Room to the right}
  actions: [forward, bear_left, bear_right, turn_left, turn_right, wait]
  keys: {forward: w, bear_left: a, bear_right: d, turn_left: j, turn_right: l, wait: s}
  labels:
    forward: drive 10 cm
    bear_left: curve to the left
    bear_right: curve to the right
    turn_left: turn 23° on the spot
    turn_right: turn 23° on the spot
    wait: stand still

driver: base
driver_options:
  cmd_vel: cmd_vel
  stamped: true  # on Humble, false
  cmd_vel_timeout: 0.5  # its Create 3 stops by itself, so it needs no watchdog
  max_linear: 0.3  # the Create 3 allows 0.306
  # The laser is turned by 90°, which TF tells. It sits 4 cm behind the middle of a base with a radius of 17 cm.
  guard: {scan: scan, distance: 0.25}
  # Once irobot_create_msgs is installed, from apt or with `cba interfaces`, also stop at a bump or a cliff.
  # On Jazzy, first switch hazard_detection on in the robot's republisher.yaml.
  # bumper: {topic: hazard_detection, type: irobot_create_msgs/msg/HazardDetectionVector, field: detections}
  features:
    front: {scan: scan, from: -35, to: 35}
    left: {scan: scan, from: 40, to: 70}
    right: {scan: scan, from: -70, to: -40}
  primitives:
    forward: {linear: 0.15, seconds: 0.7}
    bear_left: {linear: 0.12, angular: 0.4, seconds: 0.6}
    bear_right: {linear: 0.12, angular: -0.4, seconds: 0.6}
    turn_left: {angular: 0.8, seconds: 0.5}
    turn_right: {angular: -0.8, seconds: 0.5}
    wait: {seconds: 0.5}
    # These need irobot_create_msgs too, and a place among the task's actions.
    # dock: {action: dock, type: irobot_create_msgs/action/Dock, success: is_docked, timeout: 120}
    # undock: {action: undock, type: irobot_create_msgs/action/Undock, success: not is_docked}
