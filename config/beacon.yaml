# Beacon homing: each robot finds a beacon that still has room, walks to it and stops.
domain: beacon
robots: 3
policy: common

# Used by --body emulator and --body hardware.
driver: tekkotsu
