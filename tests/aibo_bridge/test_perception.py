import math

import numpy as np
import pytest
from PIL import Image, ImageDraw

from cba_aibo_bridge.aibo import beacons
from cba_aibo_bridge.aibo.emulated_camera import Camera
from cba_aibo_bridge.aibo.homing import Homing
from cba_core.errors import Failure
from cba_sim.beacon import Beacon


def drawn(box, color="#ff7a1a"):
    image = Image.new("RGB", (208, 160), "#a0a0a0")
    ImageDraw.Draw(image).rectangle(box, fill=color)
    return image


def sweep(homing, camera, sights, pitch=0.0):
    shots = [(pan, camera.jpeg(sights, pitch, pan, beacons.level(pan, pitch)[0])) for pan in homing.pans]
    return homing.features([(pan, beacons.decode(jpeg)) for pan, jpeg in shots], pitch)


@pytest.fixture
def eyes():
    domain = Beacon(["a", "b", "c"])
    homing = Homing(domain, domain.task("a"), {})
    return homing, Camera(homing.looks, np.random.default_rng(0))


def test_a_beacon_on_the_left_of_the_image_has_a_positive_bearing(eyes):
    # 20 pixels for 0.2 m is 2 m at a focal length of 198.8 pixels, and 50 pixels off centre is 14 degrees.
    seen = beacons.find([(0.0, drawn((44, 66, 63, 94)))], eyes[0].looks)
    assert list(seen) == [1]
    assert seen[1].distance == pytest.approx(2.1, abs=0.06)
    assert math.degrees(seen[1].bearing) == pytest.approx(14.1, abs=0.2)


@pytest.mark.parametrize("pitch", [0.0, math.radians(12)])
def test_a_sweep_finds_beacons_wherever_the_simulator_would(eyes, pitch):
    rng, errors = np.random.default_rng(1), []
    for _ in range(30):
        beacon, distance, angle = int(rng.integers(1, 4)), rng.uniform(0.3, 3.5), rng.uniform(-1, 1)
        features = sweep(*eyes, [(beacon, distance, angle)], pitch)
        errors.append((features[f"B{beacon}_d"] / 1000 / distance - 1, features[f"B{beacon}_a"] - angle))
        assert [features[f"B{b}_d"] for b in (1, 2, 3)].count(4000) == 2
    assert np.all(np.abs(errors).max(axis=0) < (0.15, 0.05))
    assert abs(np.mean(errors, axis=0)[0]) < 0.03
    assert sweep(*eyes, [(1, 1.0, 1.1), (2, 1.0, math.pi)])["B1_a"] == 1.8


def test_a_beacon_is_claimed_by_a_stop_within_reach_until_the_next_move_or_episode(eyes):
    homing = eyes[0]

    def claim_after(action, distance):
        homing.begin(action)
        return sweep(*eyes, [(2, distance, 0.1)])["myBeaconID"]

    steps = [("Forward", 0.5), ("Stop", 1.0), ("Stop", 0.5), ("Search", 0.5), ("Stop", 0.5)]
    assert [claim_after(*step) for step in steps] == [-1, -1, 2, -1, 2]
    homing.forget()
    assert sweep(*eyes, [(2, 0.5, 0.1)])["myBeaconID"] == -1


@pytest.mark.parametrize(
    ("image", "message"), [(drawn((0, 0, 9, 9)), "aim at one"), (drawn((80, 0, 130, 120)), "further away")]
)
def test_calibration_refuses_a_poor_picture(image, message):
    with pytest.raises(Failure, match=message):
        beacons.calibrate(image, 1.0)
