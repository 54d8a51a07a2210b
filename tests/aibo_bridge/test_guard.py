"""What a laser's rays and a bumper's hazards are taken to mean."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from sensor_msgs.msg import LaserScan

from cba_aibo_bridge.driver import Blocked
from cba_aibo_bridge.ros.guard import check_bumper, check_laser
from cba_aibo_bridge.ros.laser import Laser
from cba_aibo_bridge.ros.poses import yawed
from cba_core.task.moves import Speeds

# What an LDS-01, an LDS-02 and an RPLIDAR send for no return.
BLANKS = pytest.mark.parametrize("blank", [0.0, math.nan, math.inf])
AHEAD = np.arange(-40, 41)
GUARD = {"distance": 0.2, "angle": 70}


def seen(*scans, first=0.0, step=1.0, yaw=0.0, rep_117=False):
    laser = Laser(rep_117)
    angles = {"angle_min": math.radians(first), "angle_increment": math.radians(step)}
    for ranges in scans:
        scan = LaserScan(ranges=list(map(float, ranges)), range_min=0.12, range_max=8.0, **angles)
        laser.update(scan, yawed(yaw))
    return laser


def room(rays=AHEAD, value=2.0):
    ranges = np.full(360, 2.0)
    ranges[rays] = value
    return ranges


def test_sectors_go_anticlockwise_and_wrap_around():
    ranges = (1, 2, 3, 4, 5, 6, 7, 0.5)
    laser = seen(ranges, step=45)
    assert (laser.nearest(-50, 50), laser.nearest(310, 50), laser.nearest(50, -50)) == (0.5, 0.5, 3)
    assert seen(ranges, step=45, first=-180).nearest(170, -170) == 1
    assert seen(ranges, step=-45).nearest(40, 50) == 0.5
    assert seen(ranges, step=45, yaw=90).nearest(80, 100) == 1
    assert laser.nearest(10, 20) is None


@pytest.mark.parametrize(("value", "nearest"), [(-1.0, math.inf), (9.0, math.inf), (-math.inf, 0), (0.05, 0)])
def test_special_ranges(value, nearest):
    assert seen(room(value=value)).nearest(-5, 5) == nearest


@BLANKS
def test_open_space_is_clear(blank):
    doorway = room(value=blank)
    assert seen(doorway).nearest(-35, 35) == math.inf
    assert seen(room(value=7.9), doorway).nearest(-35, 35) == math.inf
    assert seen(np.roll(doorway, 60), doorway).nearest(-35, 35) == math.inf
    assert (
        seen(*(room(np.arange(-half, half), blank) for half in range(0, 50, 5))).nearest(-35, 35) == math.inf
    )
    assert seen(room(), room(np.arange(0, 360, 20), blank)).nearest(-35, 35) == 2


@BLANKS
def test_what_is_put_against_the_laser_is_near_until_returns_come_back(blank):
    covered = room(value=blank)
    covered[3] = 2.0
    assert seen(room(), covered).nearest(-35, 35) == 0
    assert seen(room(), covered, covered[1:], covered).nearest(-35, 35) == 0
    assert seen(room(), covered, room([5], blank)).nearest(-35, 35) == 2


def test_a_laser_that_keeps_to_rep_117_is_believed_when_a_person_steps_out_of_an_open_view():
    person, open_view = room(value=0.6), room(value=math.inf)
    assert seen(person, open_view).nearest(-35, 35) == 0
    assert seen(person, open_view, rep_117=True).nearest(-35, 35) == math.inf
    assert seen(room(value=0.05), rep_117=True).nearest(-35, 35) == math.inf
    for near in (-math.inf, math.nan):
        assert seen(person, room(value=near), rep_117=True).nearest(-35, 35) == 0


@BLANKS
def test_a_board_that_was_always_there_is_told_by_its_flanks(blank):
    with np.errstate(divide="ignore"):
        board = 0.06 / np.cos(np.radians(np.arange(360)))
    ranges = np.where((board > 0) & (board < 0.3), board, 2.0)
    ranges[ranges < 0.12] = blank
    assert (seen(ranges).nearest(-35, 35), seen(ranges).nearest(100, 260)) == (0, 2)


@pytest.mark.parametrize(
    ("hazards", "allowed"),
    [([], "ahead back spin"), ([1], "back"), ([0], "ahead spin"), ([0, 1], "spin")],
)
def test_a_create_3_at_its_limit_on_reversing_can_still_move(hazards, allowed):
    listed = [SimpleNamespace(type=kind, BACKUP_LIMIT=0, BUMP=1) for kind in hazards]
    for motion, speeds in {"ahead": (0.1, 0), "back": (-0.1, 0), "spin": (0, 1)}.items():
        if motion in allowed:
            check_bumper(listed, Speeds(*speeds))
        else:
            with pytest.raises(Blocked):
                check_bumper(listed, Speeds(*speeds))


@BLANKS
@pytest.mark.parametrize(("bearing", "speeds"), [(0, (0.1, 0)), (180, (-0.1, 0)), (-90, (0, 0, -0.1))])
def test_a_sector_that_was_always_blank_is_refused_until_it_has_had_a_return(blank, bearing, speeds):
    covered, glimpse = room(AHEAD + bearing, blank), room(AHEAD + bearing, blank)
    glimpse[bearing] = 7.0
    with pytest.raises(Blocked, match="seen nothing"):
        check_laser(seen(covered, covered), GUARD, 0.4, Speeds(*speeds))
    check_laser(seen(covered, glimpse, covered), GUARD, 0.4, Speeds(*speeds))


def test_a_laser_that_keeps_to_rep_117_proves_open_space_with_inf_but_not_with_nan():
    assert seen(room(value=math.inf), rep_117=True).is_proven(0, 70)
    assert not seen(room(value=math.nan), rep_117=True).is_proven(0, 70)
