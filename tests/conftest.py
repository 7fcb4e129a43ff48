import pytest
from hypothesis import settings

from . import personas
from .harness import Bakeoff
from .pages import browser, tab, visit  # noqa: F401  (fixtures)
from .stand_in import StandIn

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def no_way_out():
    """A proxy that lets nothing through, so that no library's default address can be tried by mistake."""
    with StandIn(None) as dead_end, pytest.MonkeyPatch.context() as patch:
        for name, value in ("HTTPS_PROXY", dead_end.url), ("HTTP_PROXY", dead_end.url), ("NO_PROXY", "127.0.0.1"):
            patch.setenv(name, value)
            patch.setenv(name.lower(), value)
        patch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
        yield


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
