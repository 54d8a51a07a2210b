#!/bin/bash
# Installs the dependencies of the workspace in the current folder, and builds it.
set -eo pipefail
# shellcheck disable=SC1091
source /opt/ros/jazzy/setup.bash
apt-get update
rosdep update --rosdistro jazzy
DEBIAN_FRONTEND=noninteractive rosdep install --from-paths src --ignore-src --rosdistro jazzy -y
colcon build --cmake-args -DCMAKE_BUILD_TYPE=Release
rm -rf build log /var/lib/apt/lists/*
