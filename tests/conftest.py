import pytest
from hypothesis import settings

from . import personas
from .harness import Bakeoff
from .stand_in import StandIn

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture
def server():
    with StandIn(personas.perfect) as stand_in:
        yield stand_in


@pytest.fixture
def teacher():
    with StandIn(personas.teacher) as stand_in:
        yield stand_in


@pytest.fixture
def bakeoff(tmp_path, server, teacher):
    return Bakeoff(tmp_path, server.url, teacher.url)
