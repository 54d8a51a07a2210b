"""The table of what teaching costs a person."""

from cba_experiments.benchmarks.over_seeds import OverSeeds
from cba_experiments.benchmarks.person_targets import attention, until_ready


def test_the_table_gives_the_time_spent_watching_and_the_cost_with_no_simulator():
    targets, sheet = until_ready(OverSeeds(range(1), jobs=1), {"sorting": ("sorting", {})})
    seconds = {row[0]: float(row[1].split()[0].replace(",", "")) for row in sheet.rows[:4]}
    inputs, watching, inputs_live, watching_live = seconds.values()
    assert targets[0][1] == "1 of 1; 0 false"
    assert 20 < inputs < 300 and 20 < inputs_live < 300
    # Forty episodes of over 15 s each are watched, which a simulator would have played unseen.
    assert 0 < watching < 40 * 15 < watching_live


def test_a_run_that_was_never_ready_is_counted_and_said():
    runs = [
        {"ready": seconds < 2000, "seconds.ready": seconds, "watching.ready": 5} for seconds in (10, 20, 2000)
    ]
    assert attention("cost", [runs]) == [
        ["cost: inputs", "20 (15 to 1,010); 1 never ready"],
        ["cost: watching", "5 (5 to 5)"],
    ]
