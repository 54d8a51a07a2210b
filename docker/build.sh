#!/bin/bash
# Installs the dependencies of the workspace in the current folder, and builds it on the ROS that ROS_DISTRO names.
set -eo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck disable=SC1090
source "/opt/ros/${ROS_DISTRO:?name a distribution, such as jazzy}/setup.bash"
export DEBIAN_FRONTEND=noninteractive PIP_BREAK_SYSTEM_PACKAGES=1
apt-get update
rosdep update --rosdistro "$ROS_DISTRO"
# pip comes after, and installs these two with the rest, so that it leaves numpy at a version that ROS can use.
rosdep install --from-paths src --ignore-src --rosdistro "$ROS_DISTRO" -y \
  --skip-keys "python3-rosbags-pip python3-huggingface-hub-pip"
# With --user it puts newer versions in front of apt's, which it is not allowed to remove.
python3 "$root/cmake/colcon_setup.py" | pip install --user --no-cache-dir -r /dev/stdin
colcon build --cmake-args -DCMAKE_BUILD_TYPE=Release
rm -rf build log /var/lib/apt/lists/*
