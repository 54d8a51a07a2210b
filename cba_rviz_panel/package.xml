<?xml version="1.0"?>
<package format="3">
  <name>cba_rviz_panel</name>
  <version>0.4.0</version>
  <description>An RViz panel from which one person teaches a cba session.</description>
  <maintainer email="maintainers@users.noreply.cba.example">cba maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <!-- At run time, rviz_common brings its own Qt. -->
  <build_depend condition="$ROS_DISTRO == humble or $ROS_DISTRO == jazzy or $ROS_DISTRO == kilted">qtbase5-dev</build_depend>
  <build_depend condition="$ROS_DISTRO != humble and $ROS_DISTRO != jazzy and $ROS_DISTRO != kilted">qt6-base-dev</build_depend>
  <depend>pluginlib</depend>
  <depend>rclcpp</depend>
  <depend>rviz_common</depend>
  <exec_depend>cba_teacher_gui</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <exec_depend>rviz_default_plugins</exec_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
