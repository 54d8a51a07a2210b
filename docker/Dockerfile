# Build from the repository's root:
#   docker build -f docker/Dockerfile --target python -t cba:python .
#   docker build -f docker/Dockerfile --target headless -t cba:headless .
#   docker build -f docker/Dockerfile --target desktop -t cba:desktop --build-arg ROS_DISTRO=humble .
# humble, jazzy or kilted. The python image is always Jazzy, from wheels.
ARG ROS_DISTRO=jazzy

# The full image has the compiler that the messages need, and the same Python as the slim one.
FROM python:3.11-bookworm AS wheels
COPY . /src
RUN /src/docker/install.sh /opt/cba

FROM python:3.11-slim-bookworm AS python
COPY --from=wheels /opt/cba /opt/cba
RUN useradd --create-home --uid 1000 cba && install -d -o cba /sessions
USER 1000
WORKDIR /sessions
ENV PATH=/opt/cba/bin:$PATH
ENTRYPOINT ["cba"]
CMD ["--help"]

FROM ros:${ROS_DISTRO}-ros-base AS headless
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
# So that any user of the container gets what pip has installed.
ENV PYTHONUSERBASE=/opt/cba/python
WORKDIR /opt/cba
COPY . src/cba
RUN rm -r src/cba/cba_rviz_panel && src/cba/docker/build.sh
WORKDIR /sessions
# ros2 launch does not pass SIGTERM on to its nodes, and a bridge must get to stop its robots.
STOPSIGNAL SIGINT
ENTRYPOINT ["/opt/cba/src/cba/docker/entrypoint.sh"]
CMD ["ros2", "launch", "--noninteractive", "cba_bringup", "session.launch.py"]

FROM osrf/ros:${ROS_DISTRO}-desktop AS desktop
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
# So that any user of the container gets what pip has installed.
ENV PYTHONUSERBASE=/opt/cba/python
WORKDIR /opt/cba
COPY . src/cba
RUN src/cba/docker/build.sh
WORKDIR /sessions
STOPSIGNAL SIGINT
ENTRYPOINT ["/opt/cba/src/cba/docker/entrypoint.sh"]
CMD ["ros2", "launch", "--noninteractive", "cba_bringup", "session.launch.py", "rviz:=true"]
