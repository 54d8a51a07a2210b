import pytest

from support.live import own_domain


@pytest.fixture
def domain():
    with own_domain() as domain:
        yield domain
