<?xml version="1.0"?>
<package format="3">
  <name>cba_experiments</name>
  <version>0.4.0</version>
  <description>Benchmarks, the papers' experiments, and reports.</description>
  <maintainer email="maintainers@users.noreply.cba.example">cba maintainers</maintainer>
  <license>Apache-2.0</license>

  <build_depend condition="$ROS_DISTRO == humble">python3-toml</build_depend>
  <exec_depend>action_msgs</exec_depend>
  <exec_depend>cba_aibo_bridge</exec_depend>
  <exec_depend>cba_core</exec_depend>
  <exec_depend>cba_msgs</exec_depend>
  <exec_depend>cba_sim</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-click</exec_depend>
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-joblib</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-psutil</exec_depend>
  <exec_depend>python3-rich</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-sklearn</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
