# A TurtleBot3 Burger on ROS 2 Jazzy, to be taught anything that needs only its laser, such as wall following.
# Simulated unless --body says otherwise. With --body hardware, --address is the robot's namespace, if it has one.
domain: walls
robots: 1
# It has no cmd_vel time-out, so run this on it: python3 watchdog.py --ros-args -p stamped:=true

# A robot on another computer is found only with this line, which opens the session to the whole subnet.
# network: subnet

task:
  name: turtlebot
  goal: >-  # shown to the teacher; put your own here
    Follow the wall on the right. Turn left when something is within 0.36 m ahead. Otherwise bear left
    if the right reads under 0.32 m, bear right if over 0.44 m, and go forward in between.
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
  stamped: true  # false for a base that takes Twist
  max_linear: 0.2
  guard: {scan: scan, distance: 0.2}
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
