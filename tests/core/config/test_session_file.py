import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rclpy.validate_namespace import validate_namespace
from rclpy.validate_node_name import validate_node_name

from cba_core import InputError, limits
from cba_core.config.session_file import load_session
from support.command import cba
from support.teaching import SESSION, session_in


def saved(tmp_path, content):
    (tmp_path / "s.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / "s.yaml"


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + SESSION.encode(),
        SESSION.replace("\n", "\r\n"),
        SESSION.encode("utf-16"),
        f"# title\n\n---\n{SESSION}\n\n",
        SESSION.replace("high: 10", "high: 1e1"),
    ],
    ids=["bom", "crlf", "utf-16", "comments", "exponent"],
)
def test_a_file_as_people_save_it_means_the_same(tmp_path, content):
    assert load_session(saved(tmp_path, content)).tasks == session_in(tmp_path).tasks


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("body: ", "body:\xa0", r"line 2: .* U\+00A0 NO-BREAK SPACE"),
        ("  name: line", "\xa0\xa0name: line", r"line 5: .* U\+00A0 NO-BREAK SPACE"),
        ("unit", "\u200bunit", r"line 7: .* U\+200B ZERO WIDTH SPACE"),
    ],
)
def test_an_invisible_character_is_named(tmp_path, old, new, said):
    with pytest.raises(InputError, match=said):
        load_session(saved(tmp_path, SESSION.replace(old, new).encode()))


def test_actions_named_like_yaml_values_stay_words(tmp_path):
    text = SESSION.replace("[left, right, wait]", "[no, on, 1]\n  keys: {1: 7, no: a}\n  coast: 1")
    task = session_in(tmp_path, text).tasks["a"]
    assert (task.actions, task.keys["1"], task.keys["no"], task.coast) == (("no", "on", "1"), "7", "a", "1")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("domain: beacon\nrobot: 3", "unknown key 'robot'; did you mean 'robots'?"),
        ("domain: beacon\nRobots: 3", "did you mean 'robots'?"),
        ("domain: beacon\nseed: 1\nseed: 2", 'line 3: found duplicate key "seed"'),
        ("domain: becon", "domain: unknown domain 'becon'; did you mean 'beacon'?"),
        ("task: {features: [{name: x, point: 5}], actions: [go]}", "point: unknown value"),
        ("domain: beacon\npolicy: comon", "policy: unknown value 'comon'; did you mean 'common'?"),
        ("domain: beacon\nspeed: .nan", "speed: expected a finite number"),
        ("domain: beacon\nspeed: 1,5", "speed: expected a number, got '1,5'"),
        ("domain: beacon\nrobots: 2.5", "robots: expected a whole number or a list"),
        ("domain: beacon\nrobots: 100000000", "past the limit of 500"),
        ("domain: beacon\nrobots: [a, a]", "'a' is listed twice"),
        ("domain: beacon\nrobots: [my-robot]", "robots[0]: 'my-robot' is not a ROS name"),
        ('domain: beacon\nname: "lab\\n"', "name: 'lab\\n' is not a ROS name"),
        ("domain: beacon\nrobots: [teacher]", "reserved"),
        ("domain: beacon\nphases:\n\tstart: confident", "line 3: indent with spaces"),
        ("domain: beacon\noptions: {nosuch: 1}", "domain beacon: unknown option 'nosuch'"),
        ("domain: beacon\nmethod_options: {nosuch: 1}", "method default: unknown option 'nosuch'"),
        ("domain: beacon\nbody: hardware", "driver: body 'hardware' needs one of"),
        ("", "expected keys with values, got nothing"),
        (b"domain: beacon # caf\xe9", "not UTF-8"),
        ("[" * 5000, "nested too deeply"),
        ("a: &a [*a]", "nested too deeply"),
        ("#" * (limits.SESSION_FILE_BYTES + 1), "larger than the limit"),
        (
            SESSION.replace("of: flag", "of: flg"),
            "compute.of: unknown shared feature 'flg'; did you mean 'flag'?",
        ),
        (SESSION.replace("low: 0", "lo: 0"), "task.features[0]: unknown key 'lo'; did you mean 'low'?"),
        (
            SESSION.replace("wait]", "true]"),
            "task.actions[2]: expected text or a whole number or keys with values, got True; put it in",
        ),
        (SESSION.replace("wait]", "Left]"), "action 'left' is listed twice"),
        (SESSION + "teacher: scripted", "script.function: a scripted teacher needs a function"),
        (SESSION + "addresses: [h, h]", "two robots have the address h"),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_a_wrong_file_is_refused_with_its_name_key_and_cause(tmp_path, content, said):
    result = cba("check", saved(tmp_path, content))
    assert result.status == 2
    assert "s.yaml: " in result.err
    assert said in result.err


def test_aliases_cannot_blow_up(tmp_path):
    levels = [f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]" for n in range(1, 12)]
    with pytest.raises(InputError, match="aliases"):
        load_session(saved(tmp_path, "\n".join(["k0: &k0 [1]", *levels])))


def test_too_many_features_are_refused(tmp_path):
    many = "".join(f"    - {{name: f{n}}}\n" for n in range(limits.FEATURES))
    with pytest.raises(InputError, match="1 to 256 features"):
        session_in(tmp_path, SESSION.replace("  actions:", many + "  actions:"))


def test_a_rehearsal_never_reaches_a_robot_marked_as_hardware(tmp_path):
    text = "domain: beacon\ndriver: urbi\nrobots: [a, {name: b, body: hardware, address: h}]"
    assert [robot.body for robot in session_in(tmp_path, text).robots] == ["sim", "hardware"]
    assert [robot.body for robot in session_in(tmp_path, text, body="sim").robots] == ["sim", "sim"]


def test_a_wrong_option_starts_nothing(tmp_path):
    result = cba("run", "beacon", "--robots", "0", "--out", tmp_path / "out")
    assert (result.status, (tmp_path / "out").exists()) == (2, False)
    assert "robots" in result.err


@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(st.from_regex(limits.ROS_NAME, fullmatch=True))
def test_every_name_that_is_allowed_is_one_that_ros_takes(name):
    assert validate_namespace(f"/{limits.check_ros_name(name)}") and validate_node_name(name)
