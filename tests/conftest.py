"""What every test gets: no settings from outside, and a data folder that is not the user's."""

import os

import pytest

from standins.redis_server import RedisServer


@pytest.fixture(scope="session", autouse=True)
def _no_settings_from_outside(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("NORDRAIN_")]:
            patch.delenv(name)
        patch.setenv("NORDRAIN_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture
def redis_server():
    with RedisServer() as server:
        yield server
