"""Every command in the `sh` blocks of the README and the guides, against a running service.

A page's commands run in order, in one folder, and keep their variables. A block that names a job
meets a live worker. One that reads stored days, or says `# Needs the worker`, meets a service that
has some. Any other meets a service that was just installed. To cover a page, add it to `PAGES`.
"""

import os
import re
import subprocess
from functools import cache
from pathlib import Path

import pytest

from service.worker.records import Records
from standins.processes import PATH, PATIENCE_S

ROOT = Path(__file__).parents[2]
PAGES = [
    "README.md",
    "docs/guide.md",
    "docs/api.md",
    "docs/cli.md",
    "docs/days.md",
    "docs/hindcasts.md",
    "docs/map.md",
]
DOCUMENTED_URL = "http://127.0.0.1:8000"
NEEDS_DAYS = re.compile(r"# Needs the worker|/v1/(days|tiles)\b")
NEEDS_LIVE_WORKER = re.compile(r"/v1/hindcasts\b")

# These would install, run for ever or fetch, and have tests of their own. Here they must parse.
REHEARSALS = {
    r"make (\w+).*": rf"make --dry-run --directory {ROOT} \1",
    r"source \.venv/bin/activate": "command -v nordrain",
    r"(?:\w+=\S+ )*(nordrain (?:serve|worker|ingest|export)\b[^&#]*).*": r"\1 --help",
}


def blocks(page):
    return re.findall(r"^```sh\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


def commands(block):
    """Split a block wherever bash finds that a command is whole."""
    text = ""
    for line in block.splitlines(keepends=True):
        text += line
        parsed = subprocess.run(["bash", "-n"], input=text, text=True, capture_output=True)
        if not parsed.stderr and not line.endswith("\\\n"):
            yield text.strip()
            text = ""
    assert not text, f"unfinished: {text}"


@pytest.fixture
def shell(tmp_path, monkeypatch, command):
    """Run one command, which must succeed, as must any HTTP request that it makes."""
    folder, variables = tmp_path / "folder", tmp_path / "variables"
    folder.mkdir()
    monkeypatch.chdir(folder)
    (tmp_path / ".curlrc").write_text("fail-with-body\nsilent\nshow-error\n")
    monkeypatch.setenv("CURL_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", PATH)

    def shell(text):
        # In this process where no shell is needed, which saves importing torch each time.
        if plain := re.fullmatch(r"nordrain ([\w ,./:=-]+?)(\s+#.*)?", text):
            result = command(plain[1])
            assert result.exit_code == 0, f"{text}\n{result.output}"
            return
        script = f"set -aeo pipefail\n{text}\nenv -0 > {variables}"
        done = subprocess.run(["bash", "-c", script], capture_output=True, timeout=PATIENCE_S)
        assert done.returncode == 0, f"{text}\n{done.stdout[-1000:]}\n{done.stderr[-1000:]}"
        after = dict(entry.split("=", 1) for entry in variables.read_text().split("\0")[:-1])
        for name, value in after.items() - os.environ.items():
            monkeypatch.setenv(name, value)

    return shell


@pytest.fixture
def service_for(client, client_with_days, start_server, start, configure, tmp_path):
    @cache
    def with_live_worker():
        data_dir = tmp_path / "data"
        configure(data_dir=data_dir, worker_poll_s=0.2)
        start("worker").wait_until(Records(data_dir).heartbeat)
        return start_server(data_dir=data_dir)

    def service_for(block):
        if NEEDS_LIVE_WORKER.search(block):
            return with_live_worker()
        return client_with_days if NEEDS_DAYS.search(block) else client

    return service_for


@pytest.fixture
def follow(shell, configure, service_for):
    def follow(block):
        service = service_for(block)
        configure(data_dir=service.resources.settings.data_dir)
        assert set(re.findall(r"https?://[\w.:@-]+", block)) <= {DOCUMENTED_URL}
        for text in commands(block.replace(DOCUMENTED_URL, str(service.base_url))):
            for pattern, rehearsal in REHEARSALS.items():
                if match := re.fullmatch(pattern, text):
                    text = match.expand(rehearsal)
            shell(text)

    return follow


@pytest.mark.parametrize("page", PAGES)
def test_every_command_works(follow, page):
    assert blocks(page)
    if page != "README.md":  # which the other pages assume to have been read
        follow("nordrain example > gauges.csv\n")
    for block in blocks(page):
        follow(block)
    if page == "docs/guide.md":
        _the_guide_describes_what_it_made()


def _the_guide_describes_what_it_made():
    columns = Path("rain.csv").read_text("utf-8-sig").splitlines()[0].split(",")
    catchments = (ROOT / "docs/guide.md").read_text().split("| Column |")[1].split("\n\n")[0]
    named = re.findall(r"`(.*?)`", "".join(re.findall(r"^\|(.*?)\|", catchments, re.MULTILINE)))
    assert named and set(named) <= set(columns)
    assert re.search(r'^"mill",.*,"suspect",', Path("check.csv").read_text(), re.MULTILINE)


@pytest.mark.parametrize(
    "block",
    [
        f"curl {DOCUMENTED_URL}/v1/grid | cat\n",
        "nordrain predict absent.csv -o rain.nc\n",
        "nordrain serve --with-wroker &\n",
        'kept=1\ntest -z "$kept"\n',
    ],
)
def test_a_wrong_command_would_be_found(follow, block):
    with pytest.raises(AssertionError):
        follow(block)
