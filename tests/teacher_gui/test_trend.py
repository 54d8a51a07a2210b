from dataclasses import replace

from cba_core.records import Robot
from cba_core.teacher.seat.view import NO_FLEET
from cba_teacher_gui.web.trend import POINTS, Trend


def fleet(time, steps, alone):
    robot = Robot("r1", "p", True, "acting", "confident", 0.5, 0.0, steps, alone, 0, 0, (), "")
    return replace(NO_FLEET, time=time, robots=(robot,))


def test_autonomy_follows_recent_steps():
    trend = Trend()
    for second in range(31):
        trend.add(fleet(second, 10 * second, 10 * max(0, second - 15)), ())
    assert [trend.points[second][1] for second in (0, 15, 20, 30)] == [None, 0, 0.5, 1]


def test_a_long_session_keeps_its_start_in_few_points():
    trend = Trend()
    for second in range(20_000):
        trend.add(fleet(second, 0, 0), ())
    assert len(trend.points) <= POINTS
    assert trend.points[0][0] == 0
    assert trend.points[-1][0] > 19_000
