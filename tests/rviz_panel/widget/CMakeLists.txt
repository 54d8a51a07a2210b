# All of the panel but its plugin class, with Qt alone. Built and run by test_widget.py.
cmake_minimum_required(VERSION 3.16)
project(widget_test CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_AUTOMOC ON)
set(CMAKE_UNITY_BUILD ON)
set(QT_VERSION_MAJOR 5 CACHE STRING "5 or 6")
find_package(Qt${QT_VERSION_MAJOR} REQUIRED COMPONENTS Test Widgets)

set(panel "${CMAKE_CURRENT_SOURCE_DIR}/../../../cba_rviz_panel/src")
add_executable(widget_test
  widget_test.cpp ${panel}/scene_view.cpp ${panel}/seat_link.cpp ${panel}/teacher_widget.cpp)
target_include_directories(widget_test PRIVATE ${panel})
target_compile_options(widget_test PRIVATE -Wall -Wextra -Wpedantic)
target_link_libraries(widget_test Qt::Test Qt::Widgets)
