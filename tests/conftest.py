import gc

import pytest

from cba_core.tuning import collect_seldom, use_one_thread

use_one_thread()
collect_seldom()

from cba_experiments.rigs.processes import own_domain  # noqa: E402
from support.running import run_session  # noqa: E402

COMPUTING = ("tests/experiments/", "tests/sim/")


def pytest_collection_modifyitems(items):
    """The core's many short files go last, so that the workers end together."""
    items.sort(
        key=lambda item: (item.nodeid.startswith("tests/core/"), not item.nodeid.startswith(COMPUTING))
    )


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    """One worker takes the tests that only compute, and so fills the time in which the others wait for robots."""
    from xdist.scheduler import LoadFileScheduling

    class Scheduling(LoadFileScheduling):
        def _split_scope(self, nodeid):
            return "computing" if nodeid.startswith(COMPUTING) else super()._split_scope(nodeid)

    return Scheduling(config, log) if config.getvalue("dist") == "loadfile" else None


def pytest_collection_finish():
    gc.freeze()  # or each full collection would look through every test and library


@pytest.fixture(scope="module", autouse=True)
def _no_garbage_of_other_files():
    """A socket that is collected late warns, and some tests take any warning for an error."""
    gc.collect()
    gc.freeze()  # so that the next collection looks only through what is new


@pytest.fixture
def domain():
    with own_domain() as domain:
        yield domain


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """Three robots that ask at every step, whatever earlier tests have taught them."""
    settings = {"robots": 3, "policy": "individual", "speed": 5, "phases": {"start": "teleoperation"}}
    with run_session(
        tmp_path_factory.mktemp("fleet"), domain="beacon", simulated=False, **settings
    ) as session:
        yield session


@pytest.fixture(scope="session")
def taught_corridor(tmp_path_factory):
    from support import corridor

    folder = tmp_path_factory.mktemp("corridor")
    for name, settings in (("go", corridor.GO), ("errand", corridor.ERRAND)):
        corridor.teach(folder, name, settings)
        corridor.freeze(folder, name)
    return folder


@pytest.fixture
def corridor_files(taught_corridor, tmp_path):
    """A folder with the frozen policies go.json and errand.json, and their session files."""
    for file in taught_corridor.glob("*.*"):
        (tmp_path / file.name).write_bytes(file.read_bytes())
    return tmp_path
