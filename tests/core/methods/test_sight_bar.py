from cba_core.method import Lesson
from cba_core.methods.sight.step import _bar


def test_only_a_quick_robot_that_is_seldom_corrected_asks_less_about_close_calls():
    def bar(seconds, corrections):
        return _bar([Lesson((), "go", at < corrections, 10, seconds) for at in range(20)])

    assert bar(0.1, 0) > 4 * bar(0.0, 0)
    assert bar(0.0, 0) == bar(1.0, 0) == bar(0.1, 10)
