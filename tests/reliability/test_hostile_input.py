"""Input that is made to harm, sent to a real server that has little memory to spare."""

import io
import json
import resource
import socket
import sys
import zipfile

import httpx
import netCDF4
import numpy as np
import psutil
import pytest
import xarray as xr

from standins.bombs import with_lying_chunk, with_lying_member
from standins.forks import forked_nordrain
from standins.processes import PATIENCE_S
from standins.workbooks import workbook

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The cap needs Linux")

SPARE_BYTES = 400_000_000
POINT = "/v1/points?lat=61&lon=25"
GAUGES = b"lat,lon,precipitation_mm\n61,25,3.2\n"
ROWS = [["lat", "lon", "precipitation_mm"], [61, 25, 3.2]]


@pytest.fixture(scope="module")
def server(tmp_path_factory, _no_settings_from_outside):
    log = tmp_path_factory.mktemp("capped") / "log"
    on_cpu = "import os; os.environ['NORDRAIN_DEVICE'] = 'cpu'"
    with (
        forked_nordrain("serve --port 0", log, on_cpu) as process,
        httpx.Client(base_url=process.url, timeout=PATIENCE_S, trust_env=False) as client,
    ):
        client.post(POINT, content=GAUGES).raise_for_status()
        capped = psutil.Process(process.pid)
        cap_bytes = capped.memory_info().data + SPARE_BYTES
        capped.rlimit(resource.RLIMIT_DATA, (cap_bytes, cap_bytes))
        yield client


@pytest.fixture
def refusal(server):
    """POST, and return the refusal's status and words once the server has shown that it lives."""

    def post(path=POINT, **request):
        reply = server.post(path, **request)
        assert server.post(POINT, content=GAUGES).status_code == 200
        return f"{reply.status_code} {reply.json().get('detail')}"

    return post


def small_grid(path, **encoding):
    axes = {"lat": np.arange(60, 62, 0.1), "lon": np.arange(24, 26, 0.1)}
    rain = xr.DataArray(np.ones((20, 20)), axes, name="rr", attrs={"units": "mm"})
    rain.to_netcdf(path, encoding={"rr": encoding})
    return path.read_bytes()


@pytest.mark.parametrize("opening", [b"[", b'{"a":'])
def test_deeply_nested_json(refusal, opening):
    nested = b'{"areas":' + opening * 500_000
    assert refusal(content=nested).startswith("422 The body's JSON is nested too deeply")
    for path, part in (
        ("/v1/areas", "areas"),
        ("/v1/grid", "observations"),
        ("/v1/grid", "stations"),
    ):
        files = {"observations": GAUGES} | {part: nested}
        assert refusal(path, files=files).startswith(("413", "422"))


def test_a_body_with_no_length_and_no_end(server):
    with socket.create_connection(("127.0.0.1", server.base_url.port), PATIENCE_S) as connection:
        connection.sendall(
            b"POST /v1/grid HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n"
        )
        for _ in range(500):  # more than the server has to spare
            connection.sendall(b"100000\r\n" + bytes(0x100000) + b"\r\n")
        assert connection.recv(1000).startswith(b"HTTP/1.1 413")


def test_a_polygon_with_a_million_vertices(refusal):
    ring = "[25.0,61.0],[25.1,61.0],[25.1,61.1],[25.0,61.1]," * 250_000 + "[25.0,61.0]"
    polygon = f'{{"type":"Polygon","coordinates":[[{ring}]]}}'
    for request in (
        {"content": f'{{"observations":[],"areas":{polygon}}}'},
        {"files": {"observations": GAUGES, "areas": polygon}},
    ):
        assert refusal("/v1/areas", **request).startswith("413 The areas have too many vertices")


@pytest.mark.parametrize("part", ["[Content_Types].xml", "xl/styles.xml"])
def test_a_workbook_unpacks_to_no_more_than_it_declares(refusal, part):
    assert refusal(content=with_lying_member(workbook(ROWS), part)).startswith("200")


@pytest.mark.parametrize("compression", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_a_small_zip_that_expands_hugely(refusal, compression):
    with zipfile.ZipFile(content := io.BytesIO(), "w", compression, compresslevel=1) as file:
        file.writestr("[Content_Types].xml", bytes(35_000_000))
    assert refusal(content=content.getvalue()).startswith("413 The file unpacks to")


def test_a_workbook_of_endless_empty_elements(refusal):
    with zipfile.ZipFile(
        content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as file:
        file.writestr("[Content_Types].xml", b"<Types>" + b"<a/>" * 8_000_000)
        file.writestr("ballast", np.random.default_rng(0).bytes(700_000))
    assert refusal(content=content.getvalue()).startswith("413 The file has over the limit")


def test_a_zip_of_endless_empty_parts(refusal):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as file:
        file.writestr("a", b"")
        file.filelist *= 20_000
    assert refusal(content=content.getvalue()).startswith("413 The file has over the limit")


def test_a_netcdf_that_declares_a_huge_grid(refusal, tmp_path):
    with netCDF4.Dataset(tmp_path / "huge.nc", "w") as file:
        for name, first in (("lat", 55), ("lon", 5)):
            file.createDimension(name, 50_000)
            file.createVariable(name, "f8", (name,))[:] = np.linspace(first, first + 10, 50_000)
        file.createVariable("rr", "f4", ("lat", "lon"), chunksizes=(999, 999)).units = "mm"
    files = {"background": (tmp_path / "huge.nc").read_bytes()}
    assert refusal(files=files).startswith("413 The background has 2,500,000,000 cells")


def test_a_netcdf_that_expands_past_what_it_declares(refusal, tmp_path):
    honest = small_grid(tmp_path / "rain.nc", zlib=True)
    assert refusal(files={"background": with_lying_chunk(honest, "rr")}).startswith("422")
    assert refusal(files={"background": honest}).startswith("200")


def test_nothing_in_a_request_names_a_file_or_a_url(refusal, tmp_path):
    (path := tmp_path / "gauges.csv").write_bytes(GAUGES)
    small_grid(tmp_path / "rain.nc")
    with socket.create_server(("127.0.0.1", 0)) as bait:
        url = f"http://127.0.0.1:{bait.getsockname()[1]}/rain.nc"
        for name in (str(path), path.as_uri(), str(tmp_path / "rain.nc"), url):
            assert refusal(content=name).startswith("422")
            for field in ("observations", "stations", "background", "areas", "model", "day"):
                call = "/v1/areas" if field == "areas" else "/v1/grid"
                body = {"observations": [dict(zip(*ROWS, strict=True))], field: name}
                assert refusal(call, content=json.dumps(body)).startswith("422")
                files = {"observations": GAUGES, field: (name, name)}
                assert refusal(call, files=files).startswith("422")
        bait.setblocking(False)
        with pytest.raises(BlockingIOError):
            bait.accept()
