from dataclasses import fields
from pathlib import Path

import pytest

from nordrain import Limits, NordrainError
from service.settings import PREFIX, Settings, load_settings


def test_defaults_are_loopback_and_the_limits_of_the_library():
    settings = load_settings()
    assert (settings.host, settings.port, settings.limits) == ("127.0.0.1", 8000, Limits())


@pytest.mark.parametrize("limit", [limit.name for limit in fields(Limits)])
def test_every_limit_is_a_setting(monkeypatch, limit):
    monkeypatch.setenv(PREFIX + limit.upper(), "7")
    assert getattr(load_settings().limits, limit) == 7


def test_an_option_wins_over_its_variable(monkeypatch):
    monkeypatch.setenv("NORDRAIN_PORT", "9000")
    assert load_settings(port=None).port == 9000
    assert load_settings(port=9001).port == 9001


def test_an_empty_host_does_not_mean_every_interface(monkeypatch):
    monkeypatch.setenv("NORDRAIN_HOST", "")
    assert load_settings().host == "127.0.0.1"
    with pytest.raises(NordrainError, match="--host"):
        load_settings(host="")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("NORDRAIN_PORT", "http"),
        ("NORDRAIN_PORT", "70000"),
        ("NORDRAIN_MAX_GAUGES", "0"),
        ("NORDRAIN_MODEL_PATH", "absent.safetensors"),
        ("NORDRAIN_DEVICE", "gpu"),
    ],
)
def test_a_bad_setting_is_one_line(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(NordrainError, match=rf"\A{name} is '{value}'\. [^\n]+\Z"):
        load_settings()


def test_every_setting_is_documented_with_its_default():
    page = (Path(__file__).parents[2] / "docs" / "settings.md").read_text()
    for name, field in Settings.model_fields.items():
        default = "" if field.default is None else f"`{field.default}`"
        assert f"| `{PREFIX}{name.upper()}` | {default}" in page
