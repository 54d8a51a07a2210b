<?xml version="1.0"?>
<package format="3">
  <name>cba_sim</name>
  <version>0.4.0</version>
  <description>Simulated domains and the simulator node.</description>
  <maintainer email="maintainers@users.noreply.cba.example">cba maintainers</maintainer>
  <license>Apache-2.0</license>

  <build_depend condition="$ROS_DISTRO == humble">python3-toml</build_depend>
  <exec_depend>cba_core</exec_depend>
  <exec_depend>cba_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-scipy</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
