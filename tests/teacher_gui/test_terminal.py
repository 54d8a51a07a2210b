"""The terminal teacher, through a pseudo-terminal."""

import subprocess
from contextlib import contextmanager

import pexpect
import pytest

from cba_experiments.rigs.processes import CBA, PATIENCE, environment, own_domain, read_log, until

ASKS = "Your answer:"


@contextmanager
def terminal(domain, *arguments):
    child = pexpect.spawn(
        str(CBA), list(arguments), env=environment(domain), encoding="utf-8", timeout=PATIENCE
    )
    try:
        yield child
        child.send("q")
        child.expect(pexpect.EOF)
        assert "Traceback" not in child.before
        assert child.wait() == 0
    finally:
        child.close(force=True)


def read(child):
    """Take in the screen for a moment, so that the program never blocks on it."""
    child.expect(pexpect.TIMEOUT, timeout=0.5)


def teach(child, folder, key):
    """Press a key, again if the screen had just changed, until it is on record."""
    before = read_log(folder).inputs

    def press():
        child.send(key)
        read(child)

    until(lambda: read_log(folder).inputs > before, press)
    return read_log(folder).standing()[-1]


def test_teach_three_robots_quit_and_resume(tmp_path):
    run = ["run", "beacon", "--robots", "3", "--policy", "individual", "--teacher", "terminal"]
    run += ["--speed", "5", "--out", str(tmp_path)]
    with own_domain() as domain:
        with terminal(domain, *run) as child:
            child.expect("3 of 3 waiting")
            child.expect("Parked at")
            child.expect(ASKS)
            while len({entry.robot for entry in read_log(tmp_path).standing()}) < 3:
                assert teach(child, tmp_path, "e").action == "Search"
            child.send("x")
            child.expect("All robots are stopped")
        taught = read_log(tmp_path).standing()

        with terminal(domain, *run) as child:
            child.expect(f"answers {len(taught)} ")
            child.expect("All robots are stopped")
        assert read_log(tmp_path).standing() == taught


def test_cba_teach_attaches_corrects_and_leaves_the_session_running(fleet):
    with terminal(fleet.domain, "teach") as child:
        child.expect("3 of 3 waiting")
        child.send("\x1b[B")  # stays with the next robot for as long as it is teleoperated
        # A key counts for the robot that was on screen, which at first may still be the one before.
        robot = [teach(child, fleet.folder, "e").robot for _ in range(2)][-1]
        child.send("!")
        child.expect(f"phase of {robot} is now autonomous")
        until(
            lambda: any(step.data["chooser"] == "robot" for step in fleet.events("step")), lambda: read(child)
        )
        child.send("c")
        child.expect("Recent decisions")
        entry = teach(child, fleet.folder, "s")
        assert (entry.kind, entry.robot, entry.action) == ("correction", robot, "Stop")
        child.send("u")
        child.expect("withdrew Stop")
        assert fleet.log().label(entry.ref) is None
    assert fleet.listening()


@pytest.mark.parametrize(
    ("arguments", "message"), [(["--name", "a b"], "session name"), ([], "needs a terminal")]
)
def test_cba_teach_explains_bad_input(arguments, message):
    with own_domain() as domain:
        run = subprocess.run(
            [CBA, "teach", *arguments], env=environment(domain), capture_output=True, text=True
        )
    assert run.returncode == 2
    assert message in run.stderr


def test_cba_teach_says_when_there_is_no_such_session():
    with own_domain() as domain:
        child = pexpect.spawn(
            str(CBA), ["teach", "--name", "absent"], env=environment(domain), timeout=PATIENCE
        )
        child.expect_exact("\x1b[?1049l")  # the screen is given back first
        child.expect("no session is running as /absent")
        child.expect(pexpect.EOF)
    assert child.wait() == 1
