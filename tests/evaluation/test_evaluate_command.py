"""`nordrain evaluate`, with the real network."""

import json

import pytest


def test_a_table_gives_the_same_figures_in_every_report(nordrain, simulate, tmp_path):
    table, page, data = tmp_path / "<b>mine.csv", tmp_path / "report.html", tmp_path / "report.json"
    rows = simulate(5, 36)
    rows.loc[3, ["id", "precipitation_mm"]] = "<script>", None
    rows.to_csv(table, index=False)
    result = nordrain("evaluate", table, "--background", "-o", page, "-o", data)
    assert result.exit_code == 0 and "is left out" in result.stderr

    report, html = json.loads(data.read_text()), page.read_text()
    assert (report["format_version"], report["background"], len(report["dates"])) == (1, True, 5)
    assert list(report["strata"]) == ["season", "density", "height", "intensity"]
    assert "unknown" not in report["strata"]["height"]
    assert report["counts"]["10"]["model"]["observed"] == (rows.precipitation_mm > 10).sum()
    for group in (report["points"], report["areas"]):
        model, kriging = group["scores"]["model"], group["scores"]["kriging"]
        ratio = model["crps_over_kriging"]
        assert ratio["value"] == pytest.approx(
            model["crps_mm"]["value"] / kriging["crps_mm"]["value"]
        )
        assert 0.3 < ratio["value"] < 3
        cell = "{value:.3f} [{low:.3f}, {high:.3f}]".format(**ratio)
        assert cell in result.stdout and cell in html
    assert html.count('src="data:image/png') == html.count("src=") == 3
    assert "<script>" not in html and "<b>" not in html and "&lt;script&gt;" in html


def test_one_dry_day_of_the_archive(nordrain, simulate, archive, tmp_path):
    archive(simulate(3, 12).assign(precipitation_mm=0.0))
    day = ["--start", "2025-02-27", "--end", "2025-02-27"]
    result = nordrain("evaluate", *day, "-o", tmp_path / "report.html")
    assert result.exit_code == 0 and "nan" not in result.stdout
    assert "Days: 1, from 2025-02-27" in result.stdout and "Not scored" in result.stdout


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("", "ingest gauges"),
        ("--background", "holds no background"),
        ("absent.csv", "Check the path"),
        ("absent.parquet", "Check the path"),
        ("text.parquet", "not Parquet"),
        (".", "stations.csv"),
        ("undated.csv", "no date column"),
        ("thin.csv", "10 gauges"),
        ("thin.csv --background", "no column background_mm"),
        ("thin.csv --start 2030-01-01", "2025-02-26 to 2025-02-27"),
        ("thin.csv -o report.pdf", ".html"),
        ("thin.csv -o absent/report.html", "does not exist"),
        ("thin.csv --model absent", "models list"),
    ],
)
def test_an_error_names_its_cure(nordrain, simulate, archive, tmp_path, monkeypatch, line, hint):
    monkeypatch.chdir(tmp_path)
    table = simulate(2, 5).drop(columns="background_mm")
    table.to_csv("thin.csv", index=False)
    table.to_csv("text.parquet", index=False)
    table.drop(columns="date").to_csv("undated.csv", index=False)
    result = nordrain("evaluate", *line.split())
    assert result.exit_code == 1 and result.stderr.startswith("Error: ") and hint in result.stderr
