"""A model is promoted only if it scores at least as well as the current one."""

import datetime as dt
import re

import pytest

from nordrain.assets import MODEL
from nordrain.neural_process.weights import Provenance, load_weights, save_weights
from service import promotion
from service.models import open_store
from service.settings import Settings


@pytest.fixture
def add(archive, tmp_path):
    """Add the shipped weights under another name. Scaled by 0, they ignore the gauges."""

    def add(name, scale=1, trained_days=()):
        model = load_weights(MODEL).model.requires_grad_(False)
        for tensor in model.parameters():
            tensor *= scale
        save_weights(tmp_path / name, model, Provenance(name, trained_days=list(trained_days)))
        return open_store(Settings()).add(tmp_path / name).version

    return add


def history():
    return open_store(Settings()).history()


def test_a_worse_model_needs_force_and_a_better_one_does_not(
    nordrain, add, archive, simulate, tmp_path, monkeypatch
):
    monkeypatch.setattr("trainer.evaluation.comparison.MIN_DAYS", 3)
    unseen = simulate(3, 20, dt.date(1985, 3, 1))  # before any day that the shipped model has seen
    archive(unseen)
    good, blind = add("good"), add("blind", scale=0)
    refused = nordrain("models", "promote", blind)
    assert refused.exit_code == 1 and "--force" in refused.stderr and history() == ["shipped"]
    worse_mm, better_mm = re.findall(r"([\d.]+) mm for", refused.stderr)
    assert float(worse_mm) > float(better_mm)

    assert "not scored" in nordrain("models", "promote", blind, "--force").stdout
    unseen.to_csv(tmp_path / "days.csv", index=False)
    promoted = nordrain("models", "promote", good, "--gauges", tmp_path / "days.csv")
    assert f"days.csv, CRPS is {better_mm} mm for {good} and {worse_mm} mm" in promoted.stdout
    assert history() == [good, blind, "shipped"]
    assert nordrain("models", "rollback").exit_code == 0 and history() == [blind, "shipped"]


def test_days_that_either_model_trained_on_do_not_count(nordrain, add, archive, simulate):
    archive(simulate(14, 12))
    current = add("current", trained_days=[["2025-01-01", "2025-02-27"]])
    new = add("new", trained_days=[["2025-03-01", "2025-03-01"], ["2025-03-10", "2025-12-31"]])
    nordrain("models", "promote", current, "--force")
    refused = nordrain("models", "promote", new)
    assert "It takes 10 days" in refused.stderr and "the archive gives 9." in refused.stderr
    assert history() == [current, "shipped"]
    assert "trained on 1 of these" in nordrain("evaluate", "--days", 1).stdout


@pytest.mark.parametrize("days", ["none", "dry", "unreadable"])
def test_a_model_that_cannot_be_scored_is_refused(nordrain, add, archive, simulate, tmp_path, days):
    if days == "dry":
        archive(simulate(10, 12, dt.date(1985, 3, 1)).assign(precipitation_mm=0.0))
    options = ["--gauges", tmp_path / "absent.csv"] if days == "unreadable" else []
    refused = nordrain("models", "promote", add("new"), *options)
    assert refused.exit_code == 1 and "cannot be scored" in refused.stderr
    assert "--force" in refused.stderr and history() == ["shipped"]


def test_the_model_in_use_needs_no_scores_to_mend_the_store(nordrain, add, tmp_path):
    add("unused")
    (tmp_path / "data" / "models" / "current.json").write_text("{")
    assert nordrain("models", "promote", "shipped").exit_code == 0
    assert history()[0] == "shipped"


def test_scores_against_a_model_that_has_gone_do_not_count(nordrain, add, monkeypatch):
    slow, quick = add("slow"), add("quick")

    def meanwhile(*arguments):
        promotion.promote(Settings(), quick, force=True)
        return "Better."

    monkeypatch.setattr(promotion, "_require_no_worse", meanwhile)
    assert "changed" in nordrain("models", "promote", slow).stderr
    assert history() == [quick, "shipped"]
