cmake_minimum_required(VERSION 3.16)
project(cba_rviz_panel)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_AUTOMOC ON)
add_compile_options(-Wall -Wextra -Wpedantic)

find_package(ament_cmake REQUIRED)
find_package(pluginlib REQUIRED)
find_package(rclcpp REQUIRED)
find_package(rviz_common REQUIRED)
# The Qt that RViz was built with: 5 up to Kilted, and 6 from Lyrical.
if(TARGET Qt5::Widgets)
  set(QT_VERSION_MAJOR 5)
else()
  set(QT_VERSION_MAJOR 6)
endif()
find_package(Qt${QT_VERSION_MAJOR} REQUIRED COMPONENTS Widgets)

add_library(${PROJECT_NAME} SHARED
  src/scene_view.cpp src/seat_link.cpp src/teacher_panel.cpp src/teacher_widget.cpp)
target_link_libraries(${PROJECT_NAME} PRIVATE
  pluginlib::pluginlib Qt${QT_VERSION_MAJOR}::Widgets rclcpp::rclcpp rviz_common::rviz_common)

install(TARGETS ${PROJECT_NAME} LIBRARY DESTINATION lib)
pluginlib_export_plugin_description_file(rviz_common plugin_description.xml)
ament_package()
