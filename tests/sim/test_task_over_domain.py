"""A session's own task meets a packaged domain by name."""

import json
import random

import pytest

from cba_core import InputError
from cba_core.sim.offline import OfflineSession
from cba_sim.sorting.task import TASK
from support.teaching import session_in

TEAMS = {"beacon": 3, "couch": 2, "driving": 1, "sorting": 2}


def session(folder, domain, task=None):
    script = {"budget": 25, "evaluate": False}
    data = {
        "domain": domain,
        "robots": TEAMS[domain],
        "teacher": "scripted",
        "method": "gmm",
        "script": script,
    }
    return session_in(folder, json.dumps(data | ({"task": task} if task else {})))


def taught(session):
    offline = OfflineSession(session)
    offline.run()
    return [(session.policies[e.policy].named(e.state), e.action) for e in offline.teaching.log.standing()]


@pytest.mark.parametrize("domain", ["beacon", "driving", "sorting"])
def test_the_order_of_features_categories_and_actions_changes_no_lesson(tmp_path, domain):
    packaged = session(tmp_path, domain)
    expected, rng = taught(packaged), random.Random(0)
    for _ in range(2):
        task = packaged.tasks["robot1"].to_dict() | {"name": "mine"}
        for listed in (task["features"], task["actions"], *(f["categories"] or [] for f in task["features"])):
            rng.shuffle(listed)
        assert taught(session(tmp_path, domain, task)) == expected


def test_with_a_feature_dropped_the_lessons_are_still_right(tmp_path):
    task = TASK.to_dict()
    task["features"] = [feature for feature in reversed(task["features"]) if feature["name"] != "red"]
    own = session(tmp_path, "sorting", task)
    balls = {"red_bin": (55, 50), "yellow_bin": (195, 50), "blue_bin": (95, 210)}
    for action, (green, blue) in balls.items():
        state = own.tasks["robot1"].check_state(
            {"green": green, "blue": blue, "queue": 5, "teammate_empty": 0}
        )
        assert own.acceptable("robot1", state) == [action]
    assert {action for _, action in taught(own)} >= set(balls)


@pytest.mark.parametrize(
    ("domain", "change", "said"),
    [
        ("sorting", lambda task: task["actions"].append("juggle"), "unknown action 'juggle'"),
        ("driving", lambda task: task["features"][1].update(unit="ft"), "is 'm' in this domain, not 'ft'"),
        (
            "driving",
            lambda task: task["features"][0]["categories"].append("ditch"),
            "unknown category 'ditch'",
        ),
        ("sorting", lambda task: task["features"].append({"name": "pink"}), "expected the feature 'pink'"),
        (
            "sorting",
            lambda task: (task["actions"].pop(), task["keys"].clear(), task["labels"].clear()),
            "needs the action 'wait'",
        ),
    ],
)
def test_a_task_that_the_domain_cannot_serve_is_refused(tmp_path, domain, change, said):
    task = session(tmp_path, domain).tasks["robot1"].to_dict()
    change(task)
    with pytest.raises(InputError, match=said):
        taught(session(tmp_path, domain, task))
