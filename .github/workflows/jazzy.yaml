name: jazzy

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  colcon:
    name: Build and test on ROS 2 Jazzy, the RViz panel included
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    container: osrf/ros:jazzy-desktop
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/cba
      - name: Build
        run: src/cba/docker/build.sh
      - name: Install the test tools
        run: |
          apt-get update
          apt-get install -y python3-pip python3-hypothesis python3-pexpect python3-psutil python3-pytest-timeout xvfb
          pip install --break-system-packages gymnasium pandas playwright "numpy<2"
      - name: Test
        run: |
          source install/setup.bash
          cd src/cba
          xvfb-run -a pytest -q

  images:
    name: Build the ${{ matrix.target }} image
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      matrix:
        target: [python, headless, desktop]
    steps:
      - uses: actions/checkout@v4
      - run: docker build -f docker/Dockerfile --target ${{ matrix.target }} -t cba:${{ matrix.target }} .
      - run: docker run --rm cba:${{ matrix.target }} ${{ matrix.target != 'python' && 'cba' || '' }} run beacon --teacher scripted --speed 50 --json
