name: ros

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
    inputs:
      distribution:
        description: One distribution of ROS 2, in place of humble, jazzy and kilted

permissions:
  contents: read

jobs:
  colcon:
    name: Build and test on ROS 2 ${{ matrix.distribution }}, the RViz panel included
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        distribution: ${{ fromJSON(inputs.distribution && format('["{0}"]', inputs.distribution) || '["humble", "jazzy", "kilted"]') }}
    container: osrf/ros:${{ matrix.distribution }}-desktop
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
          apt-get install -y python3-pexpect python3-psutil xvfb
          PIP_BREAK_SYSTEM_PACKAGES=1 pip install --user gymnasium hypothesis pandas playwright "pytest>=7,<8" pytest-timeout "numpy<2"
      - name: Test
        run: |
          source install/setup.bash
          cd src/cba
          xvfb-run -a python3 -m pytest -q

  images:
    name: Build the ${{ matrix.target }} image for ${{ matrix.distribution }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        distribution: ${{ fromJSON(inputs.distribution && format('["{0}"]', inputs.distribution) || '["humble", "jazzy", "kilted"]') }}
        target: [headless, desktop]
        include: [{distribution: jazzy, target: python}]
    steps:
      - uses: actions/checkout@v4
      - run: docker build -f docker/Dockerfile --target ${{ matrix.target }} --build-arg ROS_DISTRO=${{ matrix.distribution }} -t cba:${{ matrix.target }} .
      - run: docker run --rm cba:${{ matrix.target }} ${{ matrix.target != 'python' && 'cba' || '' }} run beacon --teacher scripted --speed 50 --json
