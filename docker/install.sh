#!/bin/sh
# Installs the checkout that holds this script, with ROS 2 from wheels, into a new environment: install.sh FOLDER
# It needs Python with its headers, make and a C++ compiler. The result needs only that Python.
set -eu
target=$(realpath "$1")
cd "$(dirname "$0")/.."
tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT

python3 -m venv "$tools"
"$tools/bin/pip" install --quiet --disable-pip-version-check "$(grep -o 'uv==[0-9.]*' bin/setup)"
python3 -m venv --without-pip "$target"
"$tools/bin/uv" pip install --quiet --compile-bytecode --link-mode copy --python "$target" ".[vision]"
