"""Who can reach a session, and who may use a name in it.

A local session listens on loopback alone. Only Fast DDS and Cyclone DDS can be confined so. With any other
middleware it uses Fast DDS instead, or is refused if it has a ROS robot.

On a network, every node joins a discovery server as a super client, and `peers` then has no effect. A lost
message is sent again within 0.1 s, unless the user has a Fast DDS profile of their own. The teacher, learner
and simulator processes ignore their own topics, which shortens discovery.
"""

import errno
import hashlib
import os
import socket
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from cba_core.errors import Failure, InputError
from cba_core.nodes import distribution
from cba_core.nodes.distribution import CYCLONE_DDS, FAST_DDS
from cba_core.tuning import ONE_THREAD

RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
PEERS = "ROS_STATIC_PEERS"
SERVER = "ROS_DISCOVERY_SERVER"
IGNORE_OWN_TOPICS = "CBA_IGNORE_OWN_TOPICS"  # Fast DDS's profiles read it
_RETRY = 0.2  # seconds between two tries for a name
CONFINED = "CBA_CONFINED"  # set for a process that must not be reached from another computer
_PROFILES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")  # of Fast DDS 2, and of 3
# Each of these would have Fast DDS look for another computer, or undo its profile.
_LAB_SETTINGS = (
    SERVER,
    "ROS_SUPER_CLIENT",
    "ROS2_EASY_MODE",
    "FASTDDS_ENVIRONMENT_FILE",
    "RMW_FASTRTPS_USE_QOS_FROM_XML",
    *_PROFILES,
)
# Models are small, and several processes share the cores.
_DEFAULTS = ONE_THREAD | {IGNORE_OWN_TOPICS: "false"}
_FIRST_PORT, _PORTS_PER_DOMAIN = 7410, 250  # DDS gives each process the next two that are free.
_PARTICIPANTS = 100  # Fast DDS tries so many pairs of ports, and the profiles look at as many.
_OWN_PARTICIPANTS = 8  # at least, in a session
_HERE = Path(__file__).with_name("profiles")


def is_local(network: str, peers: Sequence[str]) -> bool:
    return network == "localhost" and not peers


def ros_environment(network: str = "localhost", peers: Sequence[str] = ()) -> dict[str, str]:
    """Variables that keep a session on this computer, whatever the shell has set, unless it asks for more."""
    reach = _confined() if is_local(network, peers) else _networked(network, peers)
    # ROS_LOCALHOST_ONLY would overrule the rest.
    return {PEERS: ";".join(peers), "ROS_LOCALHOST_ONLY": ""} | _DEFAULTS | reach


def can_be_confined(rmw: str) -> bool:
    return rmw == FAST_DDS or (rmw == CYCLONE_DDS and distribution.is_installed(rmw))


def _confined() -> dict[str, str]:
    """Under ROS's own LOCALHOST, both middlewares listen on every interface, and Humble has no such range."""
    other = {} if can_be_confined(distribution.middleware()) else {"RMW_IMPLEMENTATION": FAST_DDS}
    return {
        **dict.fromkeys(_LAB_SETTINGS, ""),
        **other,
        CONFINED: "true",
        RANGE: "SYSTEM_DEFAULT",
        _PROFILES[distribution.has_fast_dds_3()]: str(_HERE / "loopback.xml"),
        "SKIP_DEFAULT_XML": "1",  # a profile in the working directory
        "CYCLONEDDS_URI": f"file://{_HERE / 'cyclone_loopback.xml'}",
    }


def check_room() -> None:
    """Refuse to start a local session whose processes could not all get a port on which they are looked for."""
    domain = os.environ.get("ROS_DOMAIN_ID") or "0"
    first = _FIRST_PORT + _PORTS_PER_DOMAIN * int(domain) if domain.isdecimal() else _FIRST_PORT
    taken = sum(_is_taken(first + 2 * index) for index in range(_PARTICIPANTS))
    if taken > _PARTICIPANTS - _OWN_PARTICIPANTS:
        raise Failure(
            f"{taken} ROS processes are running in domain {domain} on this computer, and it has room for "
            f"{_PARTICIPANTS}. Stop some, or set another ROS_DOMAIN_ID if cba need not talk to them"
        )


def _is_taken(port: int) -> bool:
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        try:
            udp.bind(("127.0.0.1", port))
        except (OSError, OverflowError) as error:
            return getattr(error, "errno", None) == errno.EADDRINUSE
    return False


def _networked(network: str, peers: Sequence[str]) -> dict[str, str]:
    """The lab's own settings win: its middleware, its profile and its discovery server."""
    if (rmw := distribution.middleware()) != FAST_DDS and not distribution.is_installed(rmw):
        raise InputError(f"RMW_IMPLEMENTATION: {rmw} is not installed in this ROS; install it, or unset that")
    if peers and not (distribution.has_static_peers() or discovery_server()):
        raise InputError(
            f"peers: ROS 2 Humble has no static peers; use 'network: subnet', with {SERVER} if need be"
        )
    three = distribution.has_fast_dds_3()
    found = {CONFINED: "", RANGE: network.upper()}
    if not any(map(os.environ.get, _PROFILES)):
        found[_PROFILES[three]] = str(_HERE / ("lossy_3.xml" if three else "lossy.xml"))
    # A plain client is told only of its own topics, and we must see which others a robot has.
    return found | ({RANGE: "SUBNET", PEERS: "", "ROS_SUPER_CLIENT": "True"} if discovery_server() else {})


def discovery_server() -> str:
    """Return the discovery server that is set. Only Fast DDS has one."""
    return os.environ.get(SERVER, "") if "fastrtps" in distribution.middleware() else ""


def inherited_environment(given: Mapping[str, str]) -> dict[str, str]:
    """Return the variables for a process that has no session file, and reaches only as far as it was told to."""
    told = given.get(RANGE) or ("SUBNET" if given.get(SERVER) else "LOCALHOST")
    wider = told != "LOCALHOST" or given.get(PEERS)
    return ({} if wider else ros_environment()) | tuning(given)


def tuning(given: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that have nothing to do with reach. Those that are given win."""
    return {key: given.get(key, usual) for key, usual in _DEFAULTS.items()}


def confine() -> None:
    """Tie this process's UDP sockets to loopback. Cyclone DDS binds every address, whatever it is told."""
    for descriptor in list(Path("/proc/self/fd").iterdir()):
        with (
            suppress(OSError),
            socket.fromfd(int(descriptor.name), socket.AF_INET, socket.SOCK_DGRAM) as copy,
        ):
            if copy.getsockopt(socket.SOL_SOCKET, socket.SO_PROTOCOL) == socket.IPPROTO_UDP:
                _tie_to_loopback(copy)


def _tie_to_loopback(udp: socket.socket) -> None:
    address, port = udp.getsockname()[:2]
    if (
        not port
        or address in ("127.0.0.1", "::1")
        or udp.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16)
    ):
        return
    try:
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
    except OSError as error:
        raise Failure(
            f"{distribution.middleware()} listens on {address}, and cannot be kept to this computer "
            f"({error.strerror}); use {FAST_DDS}, or open the session with 'network: subnet'"
        ) from None


def runs_confined(node: str) -> bool:
    """Return whether a node of this full name runs on this computer, and on loopback alone."""
    return is_claimed(f"{node} on loopback")


def is_claimed(name: str) -> bool:
    """Return whether a process on this computer holds a name."""
    try:
        claim(name).close()
    except Failure:
        return True
    return False


def claim_confined(node: str) -> socket.socket:
    return claim(f"{node} on loopback")


def claim(name: str, refusal: str = "", any_domain: bool = False, patience: float = 0.0) -> socket.socket:
    """Hold a fully qualified name on this machine until the socket is closed or the process dies.

    Another holder has `patience` seconds to end.
    """
    domain = "" if any_domain else os.environ.get("ROS_DOMAIN_ID") or 0
    key = hashlib.sha256(f"{domain}{name}".encode()).hexdigest()
    holder = socket.socket(socket.AF_UNIX)
    try:
        holder.bind(f"\0cba-{key}")
    except OSError as error:
        holder.close()
        if error.errno != errno.EADDRINUSE:
            raise
        if patience > 0:
            time.sleep(_RETRY)
            return claim(name, refusal, any_domain, patience - _RETRY)
        raise Failure(
            refusal
            or f"{name} is already running on this machine; stop it, or give this session another name with --name"
        ) from None
    return holder
