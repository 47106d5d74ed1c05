import errno
import json
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
import xarray as xr
from typer.testing import CliRunner

from service.cli import app

COMMAND = Path(sys.executable).with_name("nordrain")


@pytest.fixture
def run(tmp_path, monkeypatch, gauge_file):
    """Run a command line in a folder that holds gauges.csv and points.csv."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("uvicorn.run", None)  # whatever a guard lets by, nothing here listens
    Path("gauges.csv").write_bytes(gauge_file)
    Path("points.csv").write_text("id,lat,lon\nhome,61.1,25.2\n")
    return lambda line: CliRunner().invoke(app, line, catch_exceptions=False)


@pytest.mark.parametrize("arguments", [["--help"], ["models", "--help"], ["--version"]])
def test_help_imports_nothing_heavy(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", COMMAND, *arguments], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "typer" in imported
    assert not imported & {"torch", "pandas", "numpy", "fastapi"}


def test_version(run):
    assert run("--version").stdout == f"nordrain {version('nordrain')}\n"


def test_the_example_makes_a_map(run):
    Path("example.csv").write_bytes(run("example").stdout_bytes)
    assert "simulated" in Path("example.csv").read_text().lower()
    assert run("predict example.csv -o rain.PNG --resolution-km 10").exit_code == 0
    assert Path("rain.PNG").read_bytes().startswith(b"\x89PNG")


def test_netcdf(run):
    assert run("predict gauges.csv -o rain.nc --members 2 --date 2025-12-03").exit_code == 0
    with xr.open_dataset("rain.nc") as rain:
        assert len(rain.members_mm) == 2 and rain.period_end == "2025-12-03T06:00:00Z"


def test_a_grid_is_the_same_as_over_http(run, client, gauge_file):
    run(
        "predict gauges.csv -o rain.json --bbox 20,60.8,25.7,61.3 --resolution-km 9 --no-mask "
        "--quantiles 0.1,0.5 --quantiles 0.9 --thresholds-mm 1 --members 2 --seed 3 "
        "--fields quantiles_mm,exceedance,members_mm --date 2025-12-03 --on-invalid drop"
    )
    reply = client.post(
        "/v1/grid?bbox=20,60.8,25.7,61.3&resolution_km=9&mask=false&quantiles=0.1,0.5,0.9"
        "&thresholds_mm=1&members=2&seed=3&fields=quantiles_mm,exceedance,members_mm"
        "&date=2025-12-03",
        content=gauge_file,
    )
    assert Path("rain.json").read_bytes() == reply.content


@pytest.mark.parametrize("format", ["geojson", "csv"])
def test_areas_are_the_same_as_over_http(run, client, gauge_file, catchments, format):
    Path("areas.geojson").write_text(json.dumps(catchments))
    run(f"predict gauges.csv --areas areas.geojson --id-property code --members 3 -o rain.{format}")
    files = {"observations": gauge_file, "areas": json.dumps(catchments)}
    reply = client.post(f"/v1/areas?id_property=code&members=3&f={format}", files=files)
    assert Path(f"rain.{format}").read_bytes() == reply.content


@pytest.mark.parametrize(
    ("suffix", "start"), [("tif", b"II*"), ("covjson", b'{"type":"Coverage"'), ("csv", b"\xef")]
)
def test_the_suffix_picks_the_format(run, suffix, start):
    assert run(f"predict gauges.csv -o rain.{suffix} --resolution-km 20").exit_code == 0
    assert Path(f"rain.{suffix}").read_bytes().startswith(start)


def test_check_lists_the_suspects_and_writes_every_row(run, client, network):
    network = network.replace(b"\ne,", b"\ne\x1b[2J,")
    Path("gauges.csv").write_bytes(network)
    result = run("check gauges.csv --date 2025-12-03 -o check.csv")
    assert result.exit_code == 0
    headline, suspect, credits = result.stdout.split("\n\n")
    assert headline.endswith("2025-12-03T06:00:00Z: 1 suspect, 0 untestable, 8 ok.")
    assert suspect.startswith("'e\\x1b[2J' at lat 61.1, lon 25.2\n") and "reads 92 mm" in suspect
    assert credits.startswith("Model ")
    reply = client.post("/v1/check?date=2025-12-03&f=csv", content=network)
    assert Path("check.csv").read_bytes() == reply.content


def test_several_files_with_stations_and_a_stored_day(run, client_with_days, configure):
    configure(data_dir=client_with_days.resources.settings.data_dir)
    files = {"unplaced.csv": "id,rr\nhome,4\n", "gauges.csv": Path("gauges.csv").read_text()}
    Path("unplaced.csv").write_text(files["unplaced.csv"])
    run(
        "predict unplaced.csv gauges.csv --stations points.csv --day latest "
        "--points points.csv -o rain.json"
    )
    parts = [("observations", file) for file in files.items()]
    parts += [(name, Path("points.csv").read_bytes()) for name in ("stations", "points")]
    reply = client_with_days.post("/v1/points?day=latest", files=parts)
    assert Path("rain.json").read_bytes() == reply.content
    assert reply.json()["points"][0]["nearest_gauge_km"] == pytest.approx(0, abs=0.01)


def test_points_from_a_background_alone(run):
    assert run("predict --background gauges.csv --points points.csv -o rain.json").exit_code == 0
    (point,) = json.loads(Path("rain.json").read_text())["points"]
    assert point["id"] == "home" and point["nearest_gauge_km"] is None


def test_warnings_go_to_stderr(run, gauge_file):
    Path("gauges.csv").write_bytes(gauge_file + b"silent,61,26,\n")
    result = run("predict gauges.csv --points points.csv -o rain.json")
    assert (result.exit_code, result.stdout) == (0, "")
    assert re.search("Warning: .*silent", result.stderr)


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("predict absent.csv -o rain.nc", "absent.csv"),
        ("predict points.csv -o rain.nc", "precipitation_mm"),
        ("predict -o rain.nc", "missing"),
        ("predict gauges.csv -o rain.gif", ".png"),
        ("predict gauges.csv -o absent/rain.nc", "folder"),
        ("predict gauges.csv -o rain.nc --quantiles half", "quantiles"),
        ("predict gauges.csv -o rain.nc --bbox 1,2", "west"),
        ("predict gauges.csv -o rain.json --bbox nordic --resolution-km 1", "resolution_km=2"),
        ("predict gauges.csv -o rain.png --points points.csv", "grids only"),
        ("predict gauges.csv -o rain.nc --points points.csv --no-mask", "for grids"),
        ("predict gauges.csv -o rain.nc --points points.csv --areas x", "one at a time"),
        ("predict gauges.csv -o rain.nc --id-property name", "--id-property is for --areas"),
        ("predict gauges.csv -o rain.nc --areas points.csv", "not JSON"),
        ("predict gauges.csv -o rain.nc --areas absent.geojson", "absent.geojson"),
        ("predict gauges.csv points.csv -o rain.nc", "points.csv: "),
        ("predict gauges.csv points.csv -o points.csv", "also an input"),
        ("predict --day latest -o rain.nc", "nordrain worker"),
        ("predict --day yesterday -o rain.nc", "YYYY-MM-DD"),
        ("check", "missing"),
        ("check gauges.csv -o check.png", ".geojson"),
        ("check gauges.csv -o gauges.csv", "also an input"),
        ("check --background gauges.csv", "no usable gauge to check"),
        ("check --background gauges.csv --stations points.csv", "only places readings"),
        ("serve --port 70000", "--port"),
        ("serve --host 0.0.0.0", "NORDRAIN_API_KEYS"),
        ("predict gauges.csv -o rain.nc --model absent", "models list"),
        ("models add gauges.csv", "not a nordrain model"),
        ("models add absent.safetensors", "absent.safetensors"),
        ("models add gauges.csv --scores points.csv", "JSON object"),
        ("models show absent", "models list"),
        ("models promote absent", "models list"),
        ("models rollback", "no promotion"),
        ("train absent.toml", "absent.toml"),
    ],
)
def test_an_error_is_one_message_and_writes_nothing(run, line, hint):
    result = run(line)
    assert result.exit_code == 1
    assert result.stderr.startswith("Error: ") and result.stderr.count("\n") == 1
    assert hint in result.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["gauges.csv", "points.csv"]


@pytest.mark.parametrize("setting", ["NORDRAIN_MODEL_PATH", "NORDRAIN_TERRAIN_PATH"])
def test_a_file_of_the_wrong_kind_in_a_setting(run, monkeypatch, setting):
    monkeypatch.setenv(setting, "points.csv")
    result = run("predict gauges.csv -o rain.nc")
    assert result.exit_code == 1 and re.match("Error: .*points.csv", result.stderr)


def test_a_full_disk_leaves_the_old_file(run, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    Path("rain.json").write_text("old")
    monkeypatch.setattr("os.fsync", fail)
    result = run("predict gauges.csv --points points.csv -o rain.json")
    assert result.stderr == "Error: Cannot write rain.json: No space left on device.\n"
    assert Path("rain.json").read_text() == "old"
    assert len(list(Path().iterdir())) == 3


def test_trained_weights_serve(run, monkeypatch, shipped_model):
    trained = run("train --steps 1 --device cpu --out run")
    monkeypatch.setenv("NORDRAIN_MODEL_PATH", trained.stdout.splitlines()[-1])
    assert run("predict gauges.csv --points points.csv -o rain.json").exit_code == 0
    assert json.loads(Path("rain.json").read_text())["model"] != shipped_model.version


def test_an_input_is_never_overwritten(run):
    assert run("predict gauges.csv -o rain.nc --resolution-km 10").exit_code == 0
    before = Path("rain.nc").read_bytes()
    refused = run(f"predict --background rain.nc -o {Path('rain.nc').resolve()}")
    assert refused.exit_code == 1 and "also an input" in refused.stderr
    assert Path("rain.nc").read_bytes() == before
