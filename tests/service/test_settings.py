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
        ("NORDRAIN_RATE_LIMIT", "60"),
        ("NORDRAIN_RATE_LIMIT", "0/minute"),
        ("NORDRAIN_CORS_ORIGINS", "https://example.org/"),
        ("NORDRAIN_CORS_ORIGINS", "example.org"),
        ("NORDRAIN_REDIS_TIMEOUT_S", "nan"),
        ("NORDRAIN_SMHI_URL", "opendata.example.org"),
        ("NORDRAIN_FEEDS_OFF", "norway"),
        ("NORDRAIN_ANALYSIS_BBOX", "24,60,26"),
        ("NORDRAIN_NGCD_SINCE", "2024"),
        ("NORDRAIN_BACKFILL_DAYS", "0"),
    ],
)
def test_a_bad_setting_is_one_line(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(NordrainError, match=rf"\A{name} is '{value}'\. [^\n]+\Z"):
        load_settings()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("NORDRAIN_API_KEYS", "hush"),
        ("NORDRAIN_API_KEYS", "hush-hush-hush-hush,hush"),
        ("NORDRAIN_API_KEYS", "hush hush hush hush"),
        ("NORDRAIN_REDIS_URL", "http://:hush@127.0.0.1"),
        ("NORDRAIN_REDIS_URL", "redis://:hush/hush@127.0.0.1"),
        ("NORDRAIN_REDIS_URL", "redis://:123#hush@127.0.0.1"),
        ("NORDRAIN_REDIS_URL", "redis://127.0.0.1?hush=1"),
    ],
)
def test_a_bad_secret_is_not_repeated(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(NordrainError, match=f"{name} is not usable") as refusal:
        load_settings()
    assert "hush" not in str(refusal.value)


def test_secrets_are_known_and_never_shown(monkeypatch):
    monkeypatch.setenv("NORDRAIN_API_KEYS", "hush-hush-hush-one, hush-hush-hush-two,")
    monkeypatch.setenv("NORDRAIN_REDIS_URL", "redis://:hush%2Fhush@127.0.0.1:1/0")
    settings = load_settings()
    assert {"hush-hush-hush-one", "hush-hush-hush-two", "hush/hush"} < settings.secrets
    assert "hush" not in repr(settings) + settings.model_dump_json()


@pytest.mark.parametrize(
    "given",
    [
        {"host": "0.0.0.0"},
        {"host": "::"},
        {"host": "192.0.2.1"},
        {"host": "localhost.example.org"},
        {"host": "0.0.0.0", "api_keys": " , "},
        {"host": "0.0.0.0", "published_host": "0.0.0.0"},
    ],
)
def test_beyond_loopback_needs_keys_or_consent(given):
    with pytest.raises(NordrainError, match="NORDRAIN_ALLOW_ANONYMOUS"):
        Settings(**given).check_exposure()
    Settings(**given | {"api_keys": "k" * 16}).check_exposure()
    Settings(**given | {"allow_anonymous": True}).check_exposure()


@pytest.mark.parametrize("host", ["127.0.0.1", "::1", "[::1]", "localhost"])
def test_loopback_needs_neither(host):
    assert Settings(host=host).check_exposure() is None
    assert Settings(host="0.0.0.0", published_host=host).check_exposure() is None


def test_every_setting_is_documented_with_its_default():
    page = (Path(__file__).parents[2] / "docs" / "settings.md").read_text()
    for name, field in Settings.model_fields.items():
        default = "" if field.default in (None, ()) else f"`{field.default}`".lower()
        assert f"| `{PREFIX}{name.upper()}` | {default}" in page
