"""Pictures as features, with the default encoder from the model hub."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_sample_images

from cba_core import Feature, InputError, Learner, Task
from cba_core.frozen import load_frozen
from cba_core.method import Lesson
from cba_core.methods.thinning import MOST_LESSONS, thinned
from cba_core.records import Request
from cba_core.robot.noise import Noise
from cba_core.storage.field_record import FieldRecord, read_field_record
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from cba_core.vision.embeddings import Embeddings
from cba_core.vision.encoder import DEFAULT, _file, _load, load_encoder, pinned
from cba_core.vision.picture import Picture
from support.command import cba
from support.teaching import open_teaching, session_in

hub_constants = pytest.importorskip("huggingface_hub.constants")
VIEW = Feature("view", image=True)
SESSION = """\
robots: [a]
body: hardware
driver: qrio
addresses: [127.0.0.1]
task:
  name: ball
  features: [{name: view, image: true}]
  actions: [left, right]
"""


def scene(rng, side, colour=(220, 30, 30)):
    """A ball on one side of a noisy floor."""
    rows, columns = np.mgrid[:120, :160]
    pixels = rng.integers(90, 120, (120, 160, 3))
    centre = rng.uniform(45, 75), rng.uniform(20, 50) + 90 * (side == "right")
    pixels[np.hypot(rows - centre[0], columns - centre[1]) < rng.uniform(14, 20)] = colour
    return pixels.astype(np.uint8)


def test_the_network_computes_what_timm_does():
    """The figures are those of timm 1.0.27 on torch 2.13."""
    rows, columns, channels = np.mgrid[:144, :192, :3]
    patches = load_encoder(DEFAULT)._network(np.sin(rows * columns / 300 + channels * rows / 9).astype("f4"))
    assert patches[[0, 5, -1], [0, 7, -1]].std(axis=1) == pytest.approx([1.853165, 2.005729, 2.480079], 1e-4)


@pytest.mark.parametrize("method", ["default", "svm"])
def test_it_learns_where_something_is_and_asks_about_any_other_scene(method):
    rng, learner = np.random.default_rng(0), Learner(Task([VIEW], ["left", "right"]), method)
    for side in ["left", "right"] * 6:
        learner.demonstrate([scene(rng, side)], side)
    sides = ["left", "right"] * 3
    assert learner.predict([{"view": scene(rng, side)} for side in sides]) == sides
    assert method == "svm" or not learner.decide([scene(rng, "left")]).ask
    learner.autonomy = 1
    for other in (*load_sample_images().images, np.zeros((48, 64, 3), np.uint8)):
        assert learner.decide([other]).reason == "unfamiliar"


def test_a_picture_and_a_category_decide_together():
    rng, colours = np.random.default_rng(0), {"red": (220, 30, 30), "blue": (30, 30, 220)}
    learner = Learner(Task([Feature("full", categories=[0, 1]), VIEW], ["red", "blue", "wait"]))
    cases = [(full, name, side) for full in (0, 1) for name in colours for side in ("left", "right")]
    wanted = ["wait" if full else name for full, name, _ in cases]
    for (full, name, side), action in zip(cases * 2, wanted * 2, strict=True):
        learner.demonstrate([full, scene(rng, side, colours[name])], action)
    assert learner.predict([[full, scene(rng, side, colours[name])] for full, name, side in cases]) == wanted


def test_lessons_keep_their_pictures_for_another_encoder_an_export_and_a_frozen_policy(tmp_path):
    rng, out = np.random.default_rng(0), tmp_path / "out"
    shown = [(Picture.of(scene(rng, side)).uri, side) for side in ["left", "right"] * 3]
    with Store.write(out) as store:
        at = open_teaching(session_in(tmp_path, SESSION), store)
        for number, (picture, side) in enumerate(shown):
            at.teaching.hear_request(Request(f"a-boot-{number}", "a", "ball", (picture,)))
            assert at.recorder.demonstrate("", f"a-boot-{number}", side).accepted
    (tmp_path / "mine").mkdir()
    for file in ("config.json", "model.safetensors"):
        (tmp_path / "mine" / file).symlink_to(_file(DEFAULT, file))
    session = session_in(tmp_path, SESSION.replace("true}", "true, encoder: mine}"))
    with Store.write(out) as store:
        open_teaching(session, store)
    assert cba("export", out, tmp_path / "all.csv").status == 0
    assert cba("import", tmp_path / "copy", tmp_path / "all.csv", "--session", session.path).status == 0
    with Store.read(tmp_path / "copy") as store:
        assert [(x.state[0], x.action) for x in Log(store.entries()).standing()] == shown
    assert cba("freeze", out, tmp_path / "policy.json").status == cba("explain", out).status == 0
    assert load_frozen(tmp_path / "policy.json")["ball"].predict([[scene(rng, "right")]]) == ["right"]
    # On the robot's computer the folder is somewhere else.
    shutil.move(tmp_path / "mine", tmp_path / "moved")
    _load.cache_clear()
    pinned.cache_clear()
    moved = session_in(tmp_path, SESSION.replace("true}", "true, encoder: moved}") + "frozen: policy.json")
    assert cba("check", moved.path).status == 0

    record = FieldRecord(session.policies)
    for picture in (shown[0][0], shown[0][0], shown[1][0]):
        record.hear(Request("id", "a", "ball", (picture,), reason="torn"))
    (tmp_path / "field.json").write_text(record.to_json())
    met = read_field_record(tmp_path / "field.json", session.policies).standstills
    assert [(VIEW.read(one.state["view"]), one.times) for one in met] == [(shown[0][0], 2), (shown[1][0], 1)]


def test_a_policy_with_pictures_and_an_added_feature_that_was_frozen_in_format_4_still_runs():
    policy = load_frozen(Path(__file__).parents[1] / "fixtures" / "pictures" / "policy.json")["ball"]
    rng = np.random.default_rng(9)
    decisions = [policy.decide([scene(rng, side), x]) for side in ("left", "right") for x in (0.5, 0.1)]
    assert [one.action for one in decisions] == ["left", "left", "right", "right"]
    assert [one.confidence for one in decisions] == pytest.approx([1, 0, 0, 0], abs=1e-5)


def test_an_option_never_picks_another_learner_unseen():
    rng, task = np.random.default_rng(0), Task([VIEW], ["left", "right"])
    learners = [Learner(task, options=options) for options in ({}, {"adapt": True}, {"model": "committee"})]
    for side in ["left", "right"] * 2:
        state = [scene(rng, side)]
        for learner in learners:
            learner.demonstrate(state, side)
    state = [scene(rng, "left")]
    plain, usual, committee = (learner.decide(state) for learner in learners)
    assert plain == usual != committee
    with pytest.raises(InputError, match="adapt: this option is for the committee"):
        Learner(task, options={"adapt": False})


def test_pictures_that_an_option_gave_to_the_committee_in_format_4_stay_with_it(tmp_path):
    old = shutil.copytree(Path(__file__).parents[1] / "fixtures" / "pictures_with_option", tmp_path / "old")
    assert cba("freeze", old, tmp_path / "new.json").status == 0
    state = [scene(np.random.default_rng(9), "right")]
    before, after = (
        load_frozen(file)["ball"].decide(state) for file in (old / "policy.json", tmp_path / "new.json")
    )
    assert before == after


def test_an_answer_moves_the_robot_despite_noise_but_not_when_something_has_come_into_view():
    rng, noise = np.random.default_rng(0), Noise(Task([VIEW], ["go"]))
    floor = lambda: rng.integers(90, 120, (120, 160, 3))  # noqa: E731
    shown = (Picture.of(floor()).uri,)
    assert noise.explains(shown, {"view": Picture.of(floor()).uri})
    assert not noise.explains(shown, {"view": Picture.of(scene(rng, "left")).uri})


def test_many_lessons_are_thinned_but_keep_the_newest_and_a_rare_action():
    lessons = [Lesson((float(n),), "rare" if n % 500 == 7 else "usual") for n in range(3000)]
    kept = [lessons[row] for row in thinned(lessons)]
    assert (len(kept) <= MOST_LESSONS, kept[-200:]) == (True, lessons[-200:])
    assert sum(lesson.action == "rare" for lesson in kept) == 6


@pytest.mark.parametrize("value", [0.5, "left.png", np.zeros((4, 4)), np.zeros((4, 4, 3)), [[[1, 2]], [3]]])
def test_what_is_no_picture_is_refused(value):
    with pytest.raises(InputError, match=r"^view: expected a picture as height x width x 3 bytes"):
        Task([VIEW], ["go"]).check_state([value])


@pytest.mark.parametrize(
    ("encoder", "config", "said"),
    [
        ("timm/resnet34.a1_in1k", None, "cannot download config.json"),
        ("./nowhere", None, "there is no"),
        ("mine", {"model_type": "bert"}, "this is a 'bert' model"),
        ("mine", {"architecture": "resnet18"}, "its files are damaged"),
    ],
)
def test_an_encoder_that_cannot_be_had_is_named(tmp_path, monkeypatch, encoder, config, said):
    monkeypatch.setattr(hub_constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(hub_constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "config.json").write_text(json.dumps(config))
    (tmp_path / "mine" / "model.safetensors").write_text("cut short")
    result = cba("check", session_in(tmp_path, SESSION.replace("true}", f"true, encoder: {encoder}}}")).path)
    assert (result.status, said in result.err) == (2, True)


def test_an_encoder_standardises_by_its_own_configuration_and_is_stored_by_its_revision(tmp_path):
    config = json.loads(_file(DEFAULT, "config.json").read_text())
    config["pretrained_cfg"] |= {"mean": [0.5] * 3, "std": [0.25] * 3}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "model.safetensors").symlink_to(_file(DEFAULT, "model.safetensors"))
    picture, default = Picture.of(scene(np.random.default_rng(0), "left")), load_encoder(DEFAULT)
    expected = default._run((picture.resized(192, 144) - 0.5) / 0.25)
    assert load_encoder(str(tmp_path)).numbers(picture) == pytest.approx(expected, abs=1e-4)
    assert default.numbers(picture) != pytest.approx(expected, abs=1e-2)
    assert (
        Embeddings.of(DEFAULT, [picture.uri]).encoder == f"{DEFAULT}@491b427b45c94c7fb0e78b5474cc919aff584bbf"
    )
