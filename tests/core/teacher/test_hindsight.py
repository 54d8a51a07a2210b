"""The memory that is proposed when lessons conflict."""

from cba_core.config.session_file import load_session
from cba_core.sim.offline import OfflineSession
from support import corridor

WORLD = """
class Door:
    done, success = False, 0.0

    def __init__(self, rng):
        self.at, self.knocked = 0, False

    def observe(self):
        return {"at": self.at}

    def act(self, action):
        self.at = {"walk": 1, "knock": 1, "enter": 2}[action]
        self.done = self.at == 2
"""
DOOR = {
    "domain": "python",
    "options": {"body": "door.py:Door"},
    "phases": {"start": "teleoperation"},
    "script": {"function": "corridor.py:go", "evaluate": False},
}


def advice_after(folder, answers, *features):
    (folder / "door.py").write_text(WORLD)
    task = {
        "features": [{"name": "at", "categories": [0, 1, 2]}, *features],
        "actions": ["walk", "knock", "enter"],
    }
    offline = OfflineSession(
        load_session(corridor.write(folder, "door", DOOR | {"task": task}), {"teacher": "scripted"})
    )
    for answer in answers:
        offline.group.step()
        [request] = offline.teaching.ordered()
        assert offline.recorder.demonstrate("", request.id, answer).accepted
        offline.group.step()
        offline._advance()
    return " ".join(offline.stopping_rule.readiness.verdict.missing)


def test_the_memory_that_settles_a_conflict_is_proposed(tmp_path):
    assert """compute: "did('knock')\"""" in advice_after(tmp_path, ["walk", "knock", "enter"] * 2)


def test_with_that_memory_nothing_is_proposed(tmp_path):
    remembered = {"name": "remembered", "compute": "did('knock')"}
    assert "compute" not in advice_after(tmp_path, ["walk", "knock", "enter"] * 2, remembered)


def test_nothing_is_proposed_for_a_conflict_that_no_past_explains(tmp_path):
    assert "compute" not in advice_after(tmp_path, ["walk", "enter", "knock", "enter", "enter"])
