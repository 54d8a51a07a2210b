<?xml version="1.0"?>
<package format="3">
  <name>cba_rviz_panel</name>
  <version>0.2.0</version>
  <description>An RViz panel from which one person teaches a cba session.</description>
  <maintainer email="maintainers@users.noreply.cba.example">cba maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <build_depend>qtbase5-dev</build_depend>
  <depend>pluginlib</depend>
  <depend>rclcpp</depend>
  <depend>rviz_common</depend>
  <exec_depend>cba_teacher_gui</exec_depend>
  <exec_depend>libqt5-core</exec_depend>
  <exec_depend>libqt5-gui</exec_depend>
  <exec_depend>libqt5-widgets</exec_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
