<?xml version="1.0"?>
<package format="3">
  <name>cba_aibo_bridge</name>
  <version>0.4.0</version>
  <description>Drivers and emulators for AIBO, QRIO and ROS bases.</description>
  <maintainer email="maintainers@users.noreply.cba.example">cba maintainers</maintainer>
  <license>Apache-2.0</license>

  <build_depend condition="$ROS_DISTRO == humble">python3-toml</build_depend>
  <exec_depend>action_msgs</exec_depend>
  <exec_depend>cba_core</exec_depend>
  <exec_depend>cba_msgs</exec_depend>
  <exec_depend>cba_sim</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>rosidl_parser</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>unique_identifier_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <!-- It brings backports.zstd. -->
  <exec_depend>python3-rosbags-pip</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
