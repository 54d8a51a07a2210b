<?xml version="1.0"?>
<package format="3">
  <name>cba_teacher_gui</name>
  <version>0.4.0</version>
  <description>The web console, the terminal teacher and RViz markers.</description>
  <maintainer email="maintainers@users.noreply.cba.example">cba maintainers</maintainer>
  <license>Apache-2.0</license>

  <build_depend condition="$ROS_DISTRO == humble">python3-toml</build_depend>
  <exec_depend>cba_core</exec_depend>
  <exec_depend>cba_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <exec_depend>python3-aiohttp</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-rich</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
