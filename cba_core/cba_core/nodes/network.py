"""Who can reach a session, and who may use a name in it."""

import errno
import hashlib
import os
import socket
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from cba_core.errors import Failure

RANGE, PEERS = "ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_STATIC_PEERS"
_PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
IGNORE_OWN_TOPICS = "CBA_IGNORE_OWN_TOPICS"  # both profiles read it
# Models are small, and several processes share the cores.
_DEFAULTS = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", IGNORE_OWN_TOPICS: "false"}
# Under ROS's own LOCALHOST, Fast DDS listens on every interface and ignores a profile's limits.
_LOOPBACK_ONLY = {RANGE: "SYSTEM_DEFAULT", _PROFILE: str(Path(__file__).with_name("loopback.xml"))}
_LOSSY = {_PROFILE: str(Path(__file__).with_name("lossy.xml"))}


def ros_environment(network: str = "localhost", peers: Sequence[str] = ()) -> dict[str, str]:
    """Variables that keep a session on this machine unless it asks for more."""
    fast_dds = "fastrtps" in (os.environ.get("RMW_IMPLEMENTATION") or "fastrtps")
    # On a network, the user's own profile wins.
    wide = {} if os.environ.get(_PROFILE) or os.environ.get("FASTDDS_DEFAULT_PROFILES_FILE") else _LOSSY
    profile = (_LOOPBACK_ONLY if network == "localhost" and not peers else wide) if fast_dds else {}
    # ROS_LOCALHOST_ONLY would overrule the range.
    return {RANGE: network.upper(), PEERS: ";".join(peers), "ROS_LOCALHOST_ONLY": ""} | _DEFAULTS | profile


def inherited_environment(given: Mapping[str, str]) -> dict[str, str]:
    """The same for a node that may have been started by hand: it reaches only as far as it was told to."""
    wider = given.get(RANGE, "LOCALHOST") != "LOCALHOST" or given.get(PEERS)
    return ({} if wider else ros_environment()) | {key: given.get(key, one) for key, one in _DEFAULTS.items()}


def open_addresses() -> set[str]:
    """The addresses, other than loopback, on which this process listens for UDP."""
    found = set()
    for descriptor in Path("/proc/self/fd").iterdir():
        with (
            suppress(OSError),
            socket.fromfd(int(descriptor.name), socket.AF_INET, socket.SOCK_DGRAM) as copy,
        ):
            if (
                copy.getsockopt(socket.SOL_SOCKET, socket.SO_PROTOCOL) == socket.IPPROTO_UDP
                and copy.getsockname()[1]
            ):
                found.add(copy.getsockname()[0])
    return found - {"127.0.0.1", "::1"}


def claim(name: str, refusal: str = "", any_domain: bool = False) -> socket.socket:
    """Hold a fully qualified name on this machine until the socket is closed or the process dies."""
    domain = "" if any_domain else os.environ.get("ROS_DOMAIN_ID") or 0
    key = hashlib.sha256(f"{domain}{name}".encode()).hexdigest()
    holder = socket.socket(socket.AF_UNIX)
    try:
        holder.bind(f"\0cba-{key}")
    except OSError as error:
        holder.close()
        if error.errno != errno.EADDRINUSE:
            raise
        raise Failure(
            refusal
            or f"{name} is already running on this machine; stop it, or give this session another name with --name"
        ) from None
    return holder
