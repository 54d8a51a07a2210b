"""Robots in a corridor, which are taught to go to a place, and then to go to a shelf and home again by that skill."""

import json

from cba_core.config.session_file import load_session
from cba_core.sim.offline import OfflineSession
from cba_core.storage.store import Store
from support.command import cba

WORLD = """
class Corridor:
    done, success = False, 0.0

    def __init__(self, rng, reach=6, slope=0.0):
        self.x, self.shelf, self.slope = rng.uniform(-1, 1), rng.choice([-1, 1]) * rng.uniform(3, reach), slope

    def observe(self):
        return {"x": self.x, "shelf": self.shelf - self.x, "gap": self.shelf - self.x}

    def act(self, action):
        self.x += {"up": 0.5, "down": -0.5, "rest": 0.0}[action] * (1 - self.slope)

def go(state):
    return "up" if state["gap"] > 0 else "down"

def errand(state):
    return "home" if state["been"] else "fetch"
"""
_COMMON = {"domain": "python", "options": {"body": "corridor.py:Corridor"}, "simulated": True, "robots": 2}
GO = _COMMON | {
    "task": {"name": "go", "features": [{"name": "gap", "source": "goal"}], "actions": ["up", "down"]},
    "episode": {"success": "abs(gap) < 0.4", "seconds": 30, "evaluations": 1},
    "script": {"function": "corridor.py:go"},
}
ERRAND = _COMMON | {
    "task": {
        "name": "errand",
        "features": [{"name": "x"}, {"name": "shelf"}, {"name": "been", "compute": "did('fetch')"}],
        "actions": ["fetch", "home", "rest"],
    },
    "driver_options": {
        "primitives": {
            "fetch": {"policy": "go.json", "given": {"gap": "shelf"}},
            "home": {"policy": "go.json", "given": {"gap": "-x"}},
        }
    },
    "episode": {"success": "ever(abs(shelf) < 0.4) and abs(x) < 0.4", "seconds": 60, "evaluations": 1},
    "script": {"function": "corridor.py:errand", "skills": {"go": "corridor.py:go"}},
}


def write(folder, name, settings):
    (folder / "corridor.py").write_text(WORLD)
    (folder / f"{name}.yaml").write_text(json.dumps(settings))
    return folder / f"{name}.yaml"


def teach(folder, name, settings):
    """Teach until the policy is ready, and return the session."""
    session = load_session(write(folder, name, settings), {"teacher": "scripted"})
    with Store.write(folder / name) as store:
        offline = OfflineSession(session, store)
        assert offline.run()["ready"]
    return offline


def freeze(folder, name):
    run = cba("freeze", folder / name, folder / f"{name}.json", "--code", folder, "--force", "--json")
    assert run.status == 0, run.err
    return json.loads(run.out)
