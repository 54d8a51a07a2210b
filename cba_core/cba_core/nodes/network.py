"""Who can reach a session, and who may use a name in it."""

import errno
import hashlib
import os
import socket
from collections.abc import Sequence

from cba_core.errors import Failure


def ros_environment(network: str = "localhost", peers: Sequence[str] = ()) -> dict[str, str]:
    """Variables that keep discovery on this machine unless the session asks for more."""
    return {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": network.upper(),
        "ROS_STATIC_PEERS": ";".join(peers),
        # Models are small, and several processes share the cores.
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }


def claim(name: str) -> socket.socket:
    """Hold a fully qualified name on this machine until the socket is closed or the process dies."""
    key = hashlib.sha256(f"{os.environ.get('ROS_DOMAIN_ID') or 0}{name}".encode()).hexdigest()
    holder = socket.socket(socket.AF_UNIX)
    try:
        holder.bind(f"\0cba-{key}")
    except OSError as error:
        holder.close()
        if error.errno != errno.EADDRINUSE:
            raise
        raise Failure(
            f"{name} is already running on this machine; stop it, or give this session another name with --name"
        ) from None
    return holder
