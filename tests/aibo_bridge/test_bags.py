"""Bags of messages that rclpy serialised, through `cba import` and `cba replay`."""

import csv
import io
import json
import math
import tracemalloc

import numpy as np
import PIL.Image
import pytest
from backports import zstd
from geometry_msgs.msg import Twist, TwistStamped, Vector3
from rclpy.serialization import serialize_message
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from sensor_msgs.msg import CompressedImage, Image, LaserScan
from std_msgs.msg import Float32, Header
from tf2_msgs.msg import TFMessage

from aibo_bridge.test_skills import link
from cba_aibo_bridge.ros.camera import picture_in
from cba_core import InputError
from cba_core.nodes import distribution
from cba_core.vision.picture import Picture
from support.command import cba

SESSION = {
    "body": "hardware",
    "driver": "base",
    "task": {
        "features": [
            {"name": "front", "high": 4},
            {"name": "load"},
            {"name": "dock", "unit": "deg", "unseen": 999},
            {"name": "did", "compute": {"op": "last_action"}},
        ],
        "actions": ["forward", "left"],
    },
    "driver_options": {
        "features": {
            "front": {"scan": "scan", "from": -10, "to": 10},
            "load": {"topic": "load", "type": "std_msgs/msg/Float32", "field": "data", "max_age": 60},
            "dock": {"tf": "dock", "value": "bearing"},
        },
        "primitives": {"forward": {"linear": 0.2, "seconds": 1}, "left": {"angular": 1, "seconds": 1}},
    },
}


def write_bag(path, messages, storage=StoragePlugin.MCAP):
    store, connections = get_typestore(Stores[f"ROS2_{distribution.name().upper()}"]), {}
    with Writer(path, version=8, storage_plugin=storage) as bag:
        for seconds, topic, message in messages:
            kind = f"{type(message).__module__.split('.')[0]}/msg/{type(message).__name__}"
            if topic not in connections:
                connections[topic] = bag.add_connection(topic, kind, typestore=store)
            bag.write(connections[topic], round(seconds * 1e9), serialize_message(message))
    return path


def twist(linear=0.0, angular=0.0):
    return Twist(linear=Vector3(x=linear), angular=Vector3(z=angular))


def scan(front):
    """The laser is mounted to the left, so its ray at 270 degrees points ahead."""
    ranges = [front if ray == 270 else 3.0 for ray in range(360)]
    header = Header(frame_id="laser")
    return LaserScan(header=header, angle_increment=math.tau / 360, range_max=8.0, ranges=ranges)


def drive(prefix="", command=twist):
    return [
        (0.0, "/tf_static", TFMessage(transforms=[link("base_link", "laser", yaw=math.pi / 2)])),
        (0.1, f"{prefix}/cmd_vel", command(0.2)),  # before any scan
        (0.2, "/load", Float32(data=7.0)),
        (0.3, "/tf", TFMessage(transforms=[link("base_link", "dock", 0.0, 2.0)])),
        (1.0, f"{prefix}/scan", scan(2.0)),
        (1.1, f"{prefix}/cmd_vel", command(0.17, 0.1)),
        (1.2, f"{prefix}/cmd_vel", command(0.18)),  # the same lesson
        (2.0, f"{prefix}/scan", scan(0.5)),
        (2.1, f"{prefix}/cmd_vel", command(0.0, 0.8)),
        (2.2, f"{prefix}/cmd_vel", command()),
        (2.3, f"{prefix}/cmd_vel", command(-0.2)),
        (2.4, f"{prefix}/cmd_vel", command(math.nan)),
        (9.0, f"{prefix}/cmd_vel", command(0.2)),  # the laser has died
    ]


@pytest.fixture
def session(tmp_path):
    (tmp_path / "session.yaml").write_text(json.dumps(SESSION))
    return tmp_path / "session.yaml"


def lessons(folder):
    return [list(row.values())[-5:] for row in csv.DictReader(io.StringIO(cba("export", folder).out))]


LESSONS = [["2.0", "7.0", "90.0", "none", "forward"], ["0.5", "7.0", "999.0", "forward", "left"]]


@pytest.mark.parametrize("storage", StoragePlugin)
def test_each_command_becomes_a_lesson_or_is_counted(tmp_path, session, storage):
    bag, out = write_bag(tmp_path / "bag", drive(), storage), tmp_path / "out"
    counts = {"commands": 8, "fitted_none": 3, "no_reading": 2, "repeats": 1}
    assert (counts | {"imported": 2}).items() <= json.loads(
        cba("import", out, bag, "--session", session, "--json").out
    ).items()
    assert lessons(out) == LESSONS
    # The folder remembers the sources, and a bag's one file will do.
    (file,) = (path for path in bag.iterdir() if path.suffix != ".yaml")
    assert cba("import", out, file).out == "Imported 0; 2 were already there.\n"
    assert (counts | {"steps": 2}).items() <= json.loads(
        cba("replay", bag, "--session", session, "--json").out
    ).items()


def test_a_bag_with_other_names_is_refused_until_they_are_remapped(tmp_path, session):
    bag = write_bag(tmp_path / "bag", drive("/tb1", lambda *speeds: TwistStamped(twist=twist(*speeds))))
    command = "import", tmp_path / "out", bag, "--session", session
    refused = cba(*command)
    assert (refused.status, (tmp_path / "out").exists()) == (2, False)
    assert "no LaserScan to read: unknown topic '/scan'; did you mean '/tb1/scan'?" in refused.err
    assert (
        cba(*command, "--remap", "scan=/tb1/scan", "--remap", "/cmd_vel=/tb1/cmd_vel", "--every", 5).status
        == 0
    )
    assert lessons(tmp_path / "out") == LESSONS[:1]


@pytest.mark.parametrize("storage", StoragePlugin)
def test_a_damaged_bag_is_named_and_adds_nothing(tmp_path, session, storage):
    bag = write_bag(tmp_path / "bag", drive(), storage)
    (file,) = (path for path in bag.iterdir() if path.suffix != ".yaml")
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    refused = cba("import", tmp_path / "out", bag, "--session", session)
    assert (refused.status, (tmp_path / "out").exists()) == (2, False)
    assert f"{bag}: cannot read this bag" in refused.err


@pytest.mark.parametrize("loss", ["metadata", "storage", "packed", "packed alone"])
def test_an_intact_recording_is_read_whatever_became_of_its_folder(tmp_path, session, loss):
    bag = write_bag(tmp_path / "bag", drive())
    metadata, file = bag / "metadata.yaml", bag / "bag.mcap"
    metadata.write_text(metadata.read_text().replace("storage_identifier: mcap", "storage_identifier: ''"))
    if loss != "storage":
        metadata.unlink()
    if "packed" in loss:
        file.write_bytes(zstd.compress(file.read_bytes()))
        file = file.rename(bag / "bag.mcap.zstd")
    assert cba("import", tmp_path / "out", file if "alone" in loss else bag, "--session", session).status == 0
    assert lessons(tmp_path / "out") == LESSONS


def image(pixels, encoding, padding=0, **fields):
    rows = np.pad(pixels.reshape(len(pixels), -1), [(0, 0), (0, padding)]).astype(np.uint8)
    size = {"height": pixels.shape[0], "width": pixels.shape[1], "step": rows.shape[1]}
    return Image(encoding=encoding, data=rows.tobytes(), **size, **fields)


def test_a_bag_of_pictures_is_read_in_bounded_memory(tmp_path, session):
    camera = {"task": {"features": [{"name": "view", "image": True}], "actions": ["forward", "left"]}}
    options = SESSION["driver_options"] | {"features": {"view": {"image": "camera"}}}
    session.write_text(json.dumps(SESSION | camera | {"driver_options": options}))
    frames = [image(np.full((480, 640, 3), shade), "rgb8") for shade in (0, 9)]
    messages = (
        m for n in range(50) for m in ((n, "/camera", frames[n % 2]), (n + 0.1, "/cmd_vel", twist(0.2)))
    )
    bag = write_bag(tmp_path / "bag", messages)
    cba("import", tmp_path / "warm", bag, "--session", session, "--every", 99)
    tracemalloc.start()
    done, peak = (
        cba("import", tmp_path / "out", bag, "--session", session),
        tracemalloc.get_traced_memory()[1],
    )
    tracemalloc.stop()
    assert (done.out, peak < 20 * len(frames[0].data)) == ("Imported 50; 0 were already there.\n", True)


@pytest.mark.parametrize(
    ("encoding", "pixels", "colour"),
    [
        ("rgb8", [[200, 40, 10]] * 2, (200, 40, 10)),
        ("bgra8", [[10, 40, 200, 255]] * 2, (200, 40, 10)),
        ("mono8", [[90]] * 2, (90, 90, 90)),
        ("mono16", [[7, 90]] * 2, (90, 90, 90)),
        ("yuv422", [[85, 76], [255, 76]], (254, 0, 0)),
        ("yuv422_yuy2", [[76, 85], [76, 255]], (254, 0, 0)),
    ],
)
def test_each_encoding_gives_its_colour(encoding, pixels, colour):
    picture = picture_in(image(np.tile(pixels, (6, 4, 1)), encoding, padding=3))
    assert picture.pixels == pytest.approx(np.broadcast_to(colour, (6, 8, 3)), abs=3)
    assert picture_in(CompressedImage(format="jpeg", data=picture.jpeg)).pixels == pytest.approx(
        picture.pixels, abs=3
    )


def png(brightest):
    file = io.BytesIO()
    PIL.Image.fromarray(np.linspace([0] * 8, [brightest] * 8, 16).astype(np.uint16)).save(file, "PNG")
    return file.getvalue()


@pytest.mark.parametrize(("brightest", "bits"), [(65535, None), (1023, 10), (4095, 12)])
def test_a_16_bit_picture_shows_its_scene(brightest, bits):
    grey = np.asarray(PIL.Image.open(io.BytesIO(png(brightest)))).astype(">u2")
    raw = image(grey.view(np.uint8).reshape(16, 8, 2), "mono16", is_bigendian=1)
    for message in (raw, CompressedImage(format="png", data=png(brightest))):
        assert picture_in(message, bits).pixels[:, 0, 0] == pytest.approx(np.linspace(0, 255, 16), abs=4)


@pytest.mark.parametrize(
    ("message", "said"),
    [
        (image(np.zeros((2, 2, 4)), "32FC1"), "the encoding '32FC1' is not read"),
        (image(np.zeros((2, 2, 1)), "rgb8"), "4 bytes in rows of 2 are no rgb8 picture of 2x2"),
        (image(np.tile([255, 3], (2, 2, 1)), "mono16"), "brightest pixel of this 16-bit picture is 1023"),
        (
            CompressedImage(format="mono16; png compressed mono16", data=png(1023)),
            "give its source the 'bits'",
        ),
        (CompressedImage(format="16UC1; compressedDepth png", data=bytes(12) + png(900)), "depth or Bayer"),
        (CompressedImage(format="16UC1; png compressed ", data=png(40000)), "depth or Bayer"),
        (CompressedImage(format="bayer_rggb8; png compressed ", data=png(40000)), "depth or Bayer"),
        (CompressedImage(format="h264", data=b"\0\0\1"), "is no JPEG or PNG"),
        (CompressedImage(data=Picture.of(np.zeros((9, 9, 3), np.uint8)).jpeg[:-9]), "is damaged"),
    ],
)
def test_a_picture_that_cannot_be_read_is_named(message, said):
    with pytest.raises(InputError, match=said):
        picture_in(message)
