"""Frozen policies as steps of another, in sessions without ROS."""

import json
from copy import deepcopy

import pytest

from cba_core import FrozenJob, InputError
from cba_core.config.session_file import load_session
from cba_core.readiness.frozen_verdict import frozen_verdict
from cba_core.sim.offline import OfflineSession
from cba_core.storage.field_record import Standstill
from cba_core.storage.store import Store
from support import corridor
from support.command import cba

FAR = corridor.ERRAND | {"options": {"body": "corridor.py:Corridor", "make": {"reach": 16}}}
FAR |= {"episode": FAR["episode"] | {"seconds": 200}, "ready": {"success": 0.5}}
FAR["driver_options"] = {
    "primitives": {
        name: step | {"episode": {"seconds": 90}}
        for name, step in corridor.ERRAND["driver_options"]["primitives"].items()
    }
}


def changed(settings, path, value):
    settings = deepcopy(settings)
    *sections, key = path.split(".")
    section = settings
    for name in sections:
        section = section[name]
    section[key] = value
    return settings


def session_of(folder, settings, **overrides):
    return load_session(corridor.write(folder, "other", settings), overrides)


def steps_of(offline, ticks):
    """Return what robot1 chose, with the policy that chose it."""
    for _ in range(ticks):
        offline.step(examine=False)
    return [
        (seen.step.policy, seen.step.action) for seen in offline.teaching.members["robot1"].recent.values()
    ]


def taught_by_rules(folder, *rules):
    rules = [*rules, {"when": "not been", "do": "fetch"}, {"when": "true", "do": "rest"}]
    settings = changed(corridor.ERRAND, "task.rules", rules) | {"robots": 1}
    settings["script"] |= {"corrections": False}
    return OfflineSession(session_of(folder, settings, teacher="scripted"))


@pytest.fixture(scope="module")
def improved(taught_corridor, tmp_path_factory):
    """A job in a corridor so long that its skill had to ask."""
    folder = tmp_path_factory.mktemp("far")
    (folder / "go.json").write_bytes((taught_corridor / "go.json").read_bytes())
    (folder / "errand.json").write_bytes((taught_corridor / "errand.json").read_bytes())
    offline = corridor.teach(folder, "far", FAR)
    assert corridor.freeze(folder, "far")["ready"]
    return folder, offline


def test_a_skill_that_is_unsure_asks_under_its_own_name(improved):
    lessons = improved[1].teaching.log.standing("go")
    assert lessons
    assert {(len(one.state), one.action) for one in lessons} <= {(1, "up"), (1, "down")}


def test_its_answers_improve_the_skill_for_every_job(improved, taught_corridor):
    folder, offline = improved
    [gap] = max((one.state for one in offline.teaching.log.standing("go")), key=lambda state: abs(state[0]))
    before, after = (
        FrozenJob(one / "go.json").begin().step({"gap": gap}) for one in (taught_corridor, folder)
    )
    assert (before, after) == (None, "up" if gap > 0 else "down")


def test_the_skill_is_kept_as_it_was(improved, taught_corridor):
    [kept] = improved[0].glob("go.*.json")
    assert kept.read_bytes() == (taught_corridor / "go.json").read_bytes()


def test_freezing_again_adds_no_lesson_twice_and_keeps_the_verdict(improved):
    folder, _ = improved
    before = (folder / "go.json").read_bytes()
    run = cba("freeze", folder / "far", folder / "again.json", "--json")
    assert json.loads(run.out)["ready"]
    assert (folder / "go.json").read_bytes() == before


def test_a_verdict_covers_the_skills_files(improved, corridor_files):
    session = corridor_files / "errand.yaml"
    assert frozen_verdict(load_session(session, {"frozen": "errand.json"})).ready
    (corridor_files / "go.json").write_bytes((improved[0] / "go.json").read_bytes())
    assert "go.json changed" in frozen_verdict(load_session(session, {"frozen": "errand.json"})).summary
    with pytest.warns(UserWarning, match="go.json changed"):
        FrozenJob(corridor_files / "errand.json")


def test_the_job_that_improved_a_skill_is_ready_with_it(improved):
    assert frozen_verdict(load_session(improved[0] / "far.yaml", {"frozen": "far.json"})).ready


@pytest.mark.parametrize("command", ["explain", "export"])
def test_a_session_with_skills_can_be_read(improved, command):
    assert cba(command, improved[0] / "far").status == 0


def test_a_policy_cannot_be_frozen_over_its_own_step(improved):
    run = cba("freeze", improved[0] / "far", improved[0] / "go.json", "--force")
    assert (run.status, "would then call itself" in run.err) == (2, True)


def test_a_never_rule_cancels_a_running_skill(corridor_files):
    offline = taught_by_rules(corridor_files, {"when": "abs(x) > 2", "never": "fetch"})
    steps = steps_of(offline, 20)
    assert (steps[0], steps[1][0], steps[-1]) == (("errand", "fetch"), "go", ("errand", "rest"))
    assert 2 < abs(offline.simulation.world.observe("robot1")["x"]) <= 2.5


def test_a_never_rule_holds_for_the_primitives_of_a_skill(corridor_files):
    rules = [{"when": "abs(x) > 2", "never": action} for action in ("up", "down")]
    settings = changed(corridor.ERRAND, "task.actions", ["fetch", "home", "up", "down"]) | {"robots": 1}
    settings = changed(settings, "task.rules", [*rules, {"when": "true", "do": "fetch"}])
    offline = OfflineSession(session_of(corridor_files, settings, teacher="scripted"))
    while not (request := offline.group.executives["robot1"].request):
        offline.step(examine=False)
    assert (request.policy, request.reason) == ("go", "forbidden")
    assert 2 < abs(offline.simulation.world.observe("robot1")["x"]) <= 2.5


def test_correcting_the_choice_of_a_skill_ends_it(corridor_files):
    settings = changed(corridor.ERRAND, "script.corrections", False) | {"robots": 1}
    offline = OfflineSession(session_of(corridor_files, settings, teacher="scripted"))
    while ("errand", "fetch") not in steps_of(offline, 1):
        pass
    [call] = offline.group.executives["robot1"].jobs.calls
    assert offline.recorder.correct("", call.decision_id, "rest").accepted
    offline.step(examine=False)
    assert call not in offline.group.executives["robot1"].jobs.calls


def test_a_skill_that_is_over_at_once_is_not_chosen_for_ever(corridor_files):
    settings = changed(corridor.ERRAND, "driver_options.primitives.fetch.given", {"gap": "0 * shelf"})
    settings = changed(settings, "task.rules", [{"when": "true", "do": "fetch"}])
    offline = OfflineSession(session_of(corridor_files, settings, teacher="scripted"))
    offline.group.step()
    assert "over before it began" in offline.group.executives["robot1"].request.detail


@pytest.mark.parametrize(
    ("path", "value", "said"),
    [
        ("driver_options.primitives.fetch.policy", "absent.json", "absent.json: No such file"),
        ("driver_options.primitives.fetch.given", {"gapp": "x"}, "did you mean 'gap'"),
        ("driver_options.primitives.fetch.given", {"gap": "shelff"}, "did you mean 'shelf'"),
        ("driver_options.primitives.fetch.speed", 3, "speed"),
        ("driver_options.primitives.fetch.episode", {"success": "x > 1"}, "own features"),
        ("driver_options.primitives.fly", {"policy": "go.json"}, "unknown action 'fly'"),
        ("task.name", "go", "step of itself"),
        ("episode.success", "been", "cannot remember taught skills"),
        ("script.skills", {"og": "corridor.py:go"}, "unknown taught skill"),
    ],
)
def test_a_skill_that_cannot_work_is_refused(corridor_files, path, value, said):
    with pytest.raises(InputError, match=said):
        session_of(corridor_files, changed(corridor.ERRAND, path, value))


def test_a_skills_lessons_are_carried_into_a_new_session_with_the_rest(improved):
    folder, offline = improved
    run = cba("import", folder / "new", folder / "far", "--session", folder / "far.yaml", "--json")
    assert json.loads(run.out)["inputs"] == offline.teaching.log.inputs


def test_where_a_skill_stood_in_the_field_is_asked_about(corridor_files):
    session = session_of(corridor_files, corridor.ERRAND, teacher="scripted")
    store = Store.in_memory()
    store.set(field=[vars(Standstill("go", "elsewhere", {"gap": 50.0}, "unfamiliar", ""))])
    check = OfflineSession(session, store).teaching.spot_check()
    assert (check.policy, check.state) == ("go", (50.0,))
