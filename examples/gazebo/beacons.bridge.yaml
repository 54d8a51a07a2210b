# For ros_gz_bridge's parameter_bridge.
- {ros_topic_name: /clock, gz_topic_name: /clock, ros_type_name: rosgraph_msgs/msg/Clock, gz_type_name: gz.msgs.Clock, direction: GZ_TO_ROS}
- {ros_topic_name: /robot1/cmd_vel, gz_topic_name: /model/robot1/cmd_vel, ros_type_name: geometry_msgs/msg/Twist, gz_type_name: gz.msgs.Twist, direction: ROS_TO_GZ}
- {ros_topic_name: /robot1/odom, gz_topic_name: /model/robot1/odometry, ros_type_name: nav_msgs/msg/Odometry, gz_type_name: gz.msgs.Odometry, direction: GZ_TO_ROS}
- {ros_topic_name: /robot2/cmd_vel, gz_topic_name: /model/robot2/cmd_vel, ros_type_name: geometry_msgs/msg/Twist, gz_type_name: gz.msgs.Twist, direction: ROS_TO_GZ}
- {ros_topic_name: /robot2/odom, gz_topic_name: /model/robot2/odometry, ros_type_name: nav_msgs/msg/Odometry, gz_type_name: gz.msgs.Odometry, direction: GZ_TO_ROS}
- {ros_topic_name: /robot3/cmd_vel, gz_topic_name: /model/robot3/cmd_vel, ros_type_name: geometry_msgs/msg/Twist, gz_type_name: gz.msgs.Twist, direction: ROS_TO_GZ}
- {ros_topic_name: /robot3/odom, gz_topic_name: /model/robot3/odometry, ros_type_name: nav_msgs/msg/Odometry, gz_type_name: gz.msgs.Odometry, direction: GZ_TO_ROS}
- {service_name: /world/room/set_pose, ros_type_name: ros_gz_interfaces/srv/SetEntityPose, gz_req_type_name: gz.msgs.Pose, gz_rep_type_name: gz.msgs.Boolean}
