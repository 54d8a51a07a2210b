<?xml version="1.0"?>
<package format="3">
  <name>cba_core</name>
  <version>0.4.0</version>
  <description>The learner, the teacher's logic, the session store and their nodes.</description>
  <maintainer email="maintainers@users.noreply.cba.example">cba maintainers</maintainer>
  <license>Apache-2.0</license>

  <build_depend condition="$ROS_DISTRO == humble">python3-toml</build_depend>
  <!-- It installs the libraries that have no rosdep key, or one that is too old. See docs/install.md. -->
  <build_depend>python3-pip</build_depend>
  <exec_depend>action_msgs</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>cba_msgs</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>unique_identifier_msgs</exec_depend>
  <exec_depend>python3-jsonschema</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-rich</exec_depend>
  <exec_depend>python3-ruamel.yaml</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-sklearn</exec_depend>
  <!-- Pictures also need safetensors, which has no rosdep key. See docs/install.md. -->
  <exec_depend>python3-huggingface-hub-pip</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
