import pytest

from cba_experiments.rigs.processes import own_domain
from support.running import run_session


def pytest_collection_modifyitems(config, items):
    """The core's many short files go last, so that the workers end together."""
    items.sort(key=lambda item: item.path.is_relative_to(config.rootpath / "tests" / "core"))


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
