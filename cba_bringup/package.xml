<?xml version="1.0"?>
<package format="3">
  <name>cba_bringup</name>
  <version>0.4.0</version>
  <description>The cba command, launch files and sessions.</description>
  <maintainer email="maintainers@users.noreply.cba.example">cba maintainers</maintainer>
  <license>Apache-2.0</license>

  <build_depend condition="$ROS_DISTRO == humble">python3-toml</build_depend>
  <exec_depend>cba_aibo_bridge</exec_depend>
  <exec_depend>cba_core</exec_depend>
  <exec_depend>cba_experiments</exec_depend>
  <exec_depend>cba_msgs</exec_depend>
  <exec_depend>cba_sim</exec_depend>
  <exec_depend>cba_teacher_gui</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>python3-click</exec_depend>
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-rich</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
