# A MuJoCo arm with two joints must bring its tip to within 2 cm of a target. It needs: pip install "gymnasium[mujoco]"
domain: gymnasium
simulated: true
options:
  id: Reacher-v5
  seconds: 0.02
  make: {max_episode_steps: 100}
  read:  # the target is seen from the upper arm
    along: obs[4] * obs[0] + obs[5] * obs[2]
    across: obs[5] * obs[0] - obs[4] * obs[2]
    bend: atan2(obs[3], obs[1])
    shoulder_speed: obs[6]
    elbow_speed: obs[7]
task:
  name: reacher
  goal: Bend the elbow until the arm is as long as the target is far, and turn the shoulder towards it.
  features:
    - {name: along, low: -0.2, high: 0.2, unit: m}
    - {name: across, low: -0.2, high: 0.2, unit: m}
    - {name: bend, low: -3, high: 3, unit: rad}
    - {name: shoulder_speed, unit: rad/s}
    - {name: elbow_speed, unit: rad/s}
  actions:
    - {name: move, parameters: [{name: shoulder, low: -0.3, high: 0.3}, {name: elbow, low: -0.3, high: 0.3}]}
episode:
  success: hypot(0.1 + 0.11 * cos(bend) - along, 0.11 * sin(bend) - across) < 0.02
  evaluations: 40
script: {function: "teachers.py:reacher"}
