# docker compose -f docker/compose.yaml up --build
name: cba

x-cba: &cba
  image: cba:headless
  pull_policy: never
  init: true
  stop_signal: SIGINT
  stop_grace_period: 20s
  environment:
    # Containers do not share memory, so DDS must not try to.
    FASTDDS_BUILTIN_TRANSPORTS: UDPv4
  volumes:
    - ./session.yaml:/config/session.yaml:ro
    - sessions:/sessions

services:
  teacher:
    <<: *cba
    # Only this service builds the image, since builds of one tag collide.
    pull_policy: build
    build:
      context: ..
      dockerfile: docker/Dockerfile
      target: headless
      args: {ROS_DISTRO: "${ROS_DISTRO:-jazzy}"}
    command: cba run /config/session.yaml --only teacher --out /sessions/beacon
    ports: ["127.0.0.1:8642:8642"]
  simulator:
    <<: *cba
    command: cba run /config/session.yaml --only simulator
    depends_on: [teacher]
  robots:
    <<: *cba
    command: cba run /config/session.yaml --only robots
    depends_on: [teacher]

volumes:
  sessions:
