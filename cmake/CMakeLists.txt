# The message packages of the wheel. colcon builds cba_msgs alone, and takes tf2_msgs from the installed ROS.
cmake_minimum_required(VERSION 3.21)
project(cba NONE)

set(CMAKE_PROJECT_INCLUDE "${CMAKE_CURRENT_SOURCE_DIR}/wheel.cmake")
set(AMENT_CMAKE_UNINSTALL_TARGET OFF CACHE BOOL "")
add_subdirectory(../cba_msgs cba_msgs)
add_subdirectory(tf2_msgs)
