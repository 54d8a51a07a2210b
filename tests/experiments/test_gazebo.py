"""The examples in a real Gazebo, where one is installed."""

import pytest

from cba_experiments.live.gazebo import distance_driven, teach_beacons
from cba_experiments.rigs import gazebo

pytestmark = pytest.mark.skipif(bool(gazebo.missing()), reason=f"needs {', '.join(gazebo.missing())}")


@pytest.mark.parametrize("pace", [0.3, 1.0])
def test_the_same_lessons_drive_as_far_at_any_pace(tmp_path, pace):
    assert distance_driven(tmp_path, "one primitive of 2 s", pace) == pytest.approx(0.4, abs=0.03)


def test_three_bases_park_with_lessons_from_our_own_simulator(tmp_path):
    figures = teach_beacons(tmp_path, seed=0, pace=3, patience=1)
    assert figures["last_episodes"][-1] == 1
