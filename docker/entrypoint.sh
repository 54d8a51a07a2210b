#!/bin/bash
set -e
# shellcheck disable=SC1091
source /opt/cba/install/setup.bash
exec "$@"
