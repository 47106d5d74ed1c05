"""docker-compose.yml without a Docker engine: each service's command runs as a plain process."""

import fnmatch
import json
import os
import re
import shutil
import socket
import subprocess
import tomllib
from pathlib import Path

import httpx
import pytest
import yaml
from dotenv import dotenv_values
from redis import Redis

from ingest.archive import analysis_days
from nordrain.errors import NordrainError
from service.settings import PREFIX, Settings
from standins.processes import PATH, PATIENCE_S, running
from standins.redis_server import require_redis

ROOT = Path(__file__).parents[2]
EXAMPLE = dotenv_values(ROOT / ".env.example")


def services(variables):
    """The services as compose resolves them, with these variables in .env."""

    def fill(match):
        return "$" if match[0] == "$$" else variables.get(match[1]) or match[2]

    def resolve(node):
        if isinstance(node, dict):
            return {key: resolve(value) for key, value in node.items()}
        if isinstance(node, list):
            return list(map(resolve, node))
        return re.sub(r"\$\$|\$\{(\w+):-(.*?)\}", fill, node) if isinstance(node, str) else node

    resolved = resolve(yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"])
    for service in resolved.values():
        if "env_file" in service:
            service["environment"] = variables | service["environment"]
    return resolved


def is_healthy(service):
    kind, *check = service["healthcheck"]["test"]
    arguments = ["sh", "-c", *check] if kind == "CMD-SHELL" else check
    environment = os.environ | service["environment"] | {"PATH": PATH}
    return subprocess.run(arguments, env=environment, capture_output=True).returncode == 0


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return str(probe.getsockname()[1])


@pytest.fixture
def on_loopback(data_dir):
    """The services, with a folder for the volume and loopback ports for the network."""

    def on_loopback(variables):
        stack, port = services(variables), free_port()
        redis = stack["redis"]
        redis["command"] += ["--bind", "127.0.0.1", "--port", port]
        kind, check = redis["healthcheck"]["test"]
        redis["healthcheck"]["test"] = kind, check.replace("redis-cli", f"redis-cli -p {port}")
        for name in stack.keys() - {"redis"}:
            environment = stack[name]["environment"]
            assert stack[name]["volumes"] == [f"data:{environment['NORDRAIN_DATA_DIR']}"]
            url = environment["NORDRAIN_REDIS_URL"].replace("@redis:6379/", f"@127.0.0.1:{port}/")
            environment.update(NORDRAIN_DATA_DIR=str(data_dir), NORDRAIN_REDIS_URL=url)
        stack["api"]["environment"].update(NORDRAIN_HOST="127.0.0.1", NORDRAIN_PORT=free_port())
        return stack

    return on_loopback


@pytest.fixture
def up(keep_running):
    return lambda service: keep_running(running, service["command"], service["environment"])


def test_every_service_starts_from_the_example_without_a_key(
    on_loopback, up, feeds, data_dir, tmp_path, command
):
    require_redis()
    (config := tmp_path / "short.toml").write_text(
        "steps = 1\ncrop_km = 64\nvalidations = 1\nvalidation_steps = 1"
    )
    stack = on_loopback(EXAMPLE | {"TRAIN_CONFIG": str(config)})
    assert not is_healthy(stack["worker"])
    processes = {name: up(service) for name, service in stack.items()}
    url = processes["api"].url
    processes["worker"].wait_until(analysis_days(data_dir).dates)
    assert all(is_healthy(stack[name]) for name in ("redis", "api", "worker"))
    processes["api"].wait_until(lambda: httpx.get(f"{url}/readyz").json()["redis"] == "up")
    for text in (processes["worker"].log, command("status").stdout):
        assert "NGCD is not fetched" in text and "Norway has no gauges" in text
    assert processes["trainer"].wait(PATIENCE_S) == 0
    assert (tmp_path / "runs/short/model.safetensors").exists()

    processes["worker"].kill()
    processes["worker"].wait()
    os.utime(data_dir / "jobs/heartbeat.json", (0, 0))
    assert not is_healthy(stack["worker"])


def test_redis_takes_a_password_and_neither_saves_nor_evicts(on_loopback, up):
    require_redis()
    stack = on_loopback({"REDIS_PASSWORD": "hush1"})
    up(stack["redis"]).wait_for_log("Ready to accept")
    assert is_healthy(stack["redis"])
    assert not is_healthy(stack["redis"] | {"environment": {"REDISCLI_AUTH": ""}})
    with Redis.from_url(stack["api"]["environment"]["NORDRAIN_REDIS_URL"]) as client:
        config = client.config_get()
    assert (config["save"], config["appendonly"]) == ("", "no")
    assert config["maxmemory-policy"] == "noeviction"


def test_publishing_beyond_loopback_needs_keys(on_loopback, up):
    api = up(on_loopback({"NORDRAIN_PUBLISHED_HOST": "0.0.0.0"})["api"])
    assert api.wait(PATIENCE_S) == 1 and "NORDRAIN_API_KEYS" in api.log


def test_the_example_opens_no_server_outside_compose(monkeypatch):
    for name, value in EXAMPLE.items():  # as with `docker run --env-file`, or a shell that reads it
        monkeypatch.setenv(name, value)
    with pytest.raises(NordrainError, match="without a key"):
        Settings(host="0.0.0.0").check_exposure()


def test_only_the_api_is_published_and_keys_go_only_where_needed():
    keys = {"NORDRAIN_API_KEYS": "api", "NORDRAIN_CDS_KEY": "worker"}
    stack = services(keys | {"NORDRAIN_FROST_CLIENT_ID": "worker", "CDSAPI_KEY": "worker"})
    ports = {name: service["ports"] for name, service in stack.items() if "ports" in service}
    assert ports == {"api": ["127.0.0.1:8000:8000"]}
    assert stack["trainer"]["profiles"] == ["gpu"]
    for name, service in stack.items():
        assert {"api", "worker"} & set(service["environment"].values()) <= {name}


def test_every_variable_is_a_setting():
    text = "".join((ROOT / name).read_text() for name in ("docker-compose.yml", ".env.example"))
    assert {name.lower() for name in re.findall(rf"{PREFIX}(\w+)", text)} <= {
        *Settings.model_fields
    }


def test_the_build_context_holds_the_package_and_no_keys():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    lines = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if line[0] != "#"]
    admitted = [line[1:] for line in lines if line.startswith("!")]
    assert lines[0] == "*" and not any(fnmatch.fnmatch(".env", name) for name in admitted)
    assert {*packages, *project["project"]["license-files"], "README.md"} <= {*admitted}


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="docker-compose is not on the PATH")
def test_compose_reads_the_file_as_these_tests_do(tmp_path):
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    shutil.copy(ROOT / ".env.example", tmp_path / ".env")
    arguments = ["docker-compose", "--profile", "gpu", "config", "--format", "json"]
    output = subprocess.check_output(arguments, cwd=tmp_path, env={"PATH": PATH})
    theirs = json.loads(output)["services"]
    for name, ours in services(EXAMPLE).items():
        assert theirs[name]["command"] == ours["command"]
        assert theirs[name]["environment"] == ours["environment"]
