"""A real scheduler and worker processes, all on 127.0.0.1 and in folders of their own."""

import json
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import Client
from PIL import Image
from support import COMMAND, SAMPLE, cli, encoded, picture_of, refusal, running, wait_until

import inkdigit

DASK = [sys.executable, "-m", "dask"]
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder, stack):
        self.folder, self.stack, self.workers = folder, stack, []
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def _start(self, *arguments):
        command = [*DASK, *arguments, *LOCAL]
        return self.stack.enter_context(running(command, cwd=self.folder))

    def fill(self):
        while len(self.workers) < 2:
            self.workers.append(self._start("worker", self.address, "--nthreads=1", "--no-nanny"))
        with Client(self.address) as client:
            client.wait_for_workers(2, timeout=60)
        return self

    def kill_a_worker(self):
        self.workers.pop(0).kill()

    def shared(self):
        with Client(self.address) as client:
            return client.run_on_scheduler(lambda dask_scheduler: [*dask_scheduler.worker_plugins])


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)


@pytest.fixture
def cluster(machines):
    return machines.fill()


@pytest.fixture
def scans():
    """Relative paths, which mean nothing in the workers' folder."""
    Path("scans").mkdir()
    for index in range(300):
        Path(f"scans/{index}.png").write_bytes(encoded(picture_of(str(1000 + index))))
    return "scans"


def rows_so_far():
    journal = Path("out.jsonl.partial")
    return journal.read_bytes().count(b"\n") if journal.exists() else 0


def test_every_kind_of_input_reads_as_it_does_locally(cluster, reader):
    first, *others = [Image.fromarray(picture_of(f"{page}5")) for page in range(2, 9)]
    first.copy().save("short.tif", save_all=True, append_images=[others[0].copy()])
    first.save("long.pdf", save_all=True, append_images=others, resolution=200)
    Path("broken.pdf").write_bytes(b"%PDF-1.7")
    Path("empty.png").touch()
    files = ["short.tif", "long.pdf", "broken.pdf", "empty.png", "missing.png"]
    sources = [*files, encoded(first), first, picture_of("70")]
    remote = list(reader.read_all(sources, cluster=cluster.address, annotate="remote"))
    assert remote == list(reader.read_all(sources, annotate="local"))
    assert [reading.text for reading in remote[:4]] == ["25", "35", "25", "35"]
    copies = [{p.name: p.read_bytes() for p in Path(f).iterdir()} for f in ("remote", "local")]
    assert len(copies[0]) == 12
    assert copies[0] == copies[1]


def test_tables_and_forms_read_as_they_do_locally(cluster):
    form = SAMPLE.with_name("sample-form")
    for reader, source in (
        (inkdigit.TableReader(), SAMPLE.with_name("sample-table.jpg")),
        (inkdigit.FormReader(form / "template.toml"), form / "copies"),
    ):
        remote = list(reader.read_all(source, cluster=cluster.address))
        assert remote == list(reader.read_all(source))
        assert remote[0].status != "error"


def test_work_in_flight_is_bounded(cluster, reader):
    sources = iter([encoded(picture_of("7"))] * 5000)
    readings = reader.read_all(sources, cluster=cluster.address)
    assert next(readings).text == "7"
    readings.close()
    assert len(list(sources)) > 4800


def test_reading_survives_a_killed_worker_and_a_killed_client(cluster, scans):
    arguments = ["read", scans, "--out", "out.jsonl", "--cluster", cluster.address]
    before = cluster.shared()
    with running([*COMMAND, *arguments]):
        wait_until(lambda: rows_so_far() > 20)
        cluster.kill_a_worker()
        wait_until(lambda: rows_so_far() > 150)
    assert not Path("out.jsonl").exists()
    expected = cli("read", scans, "--format", "jsonl").stdout
    assert cli(*arguments, "--resume").stderr.startswith("Skipped")
    assert Path("out.jsonl").read_text() == expected
    assert cluster.shared() == before


def test_training_survives_a_killed_worker_and_a_killed_client(cluster, small, run, monkeypatch):
    options = ["--data", small, "--members", "5", "--epochs", "2", "--start-from", run.folder]
    arguments = ["train", "quick", *options, "--out", "remote", "--cluster", cluster.address]

    def finished():
        return sorted(Path("remote/members").glob("*.safetensors"))

    with running([*COMMAND, *arguments]):
        wait_until(finished)
        cluster.kill_a_worker()
        wait_until(lambda: len(finished()) >= 3)
    kept = {path: path.read_bytes() for path in finished()}
    assert not Path("remote/metrics.json").exists()
    cli(*arguments, "--resume")
    assert {path: path.read_bytes() for path in kept} == kept  # Their timings would differ.
    monkeypatch.setenv("OMP_NUM_THREADS", "2")  # A core for each member, on any machine.
    local = inkdigit.train("quick", data=small, members=5, epochs=2, start_from=run.folder)
    assert inkdigit.load_model("remote").content == local.model.content


def test_a_workers_failure_is_one_line(cluster, small):
    Path("wild.toml").write_text('extends = "mlp-deep"\noptimiser = { type = "sgd", rate = 1e6 }')
    with pytest.raises(inkdigit.InkdigitError, match="diverged"):
        inkdigit.train("wild.toml", data=small, epochs=1, cluster=cluster.address)


@pytest.fixture
def own_cluster(tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("doomed"), stack).fill()


def test_a_lost_scheduler_is_one_line(own_cluster, scans):
    cluster = own_cluster
    command = [*COMMAND, "read", scans, "--out", "out.jsonl", "--cluster", cluster.address]
    with running(command, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: rows_so_far() > 20)
        cluster.scheduler.kill()
        message = process.communicate(timeout=60)[1]
    assert message.startswith("error: Lost the scheduler"), message
    assert message.count("\n") == 1, message


@pytest.mark.parametrize("listens", [False, True])
def test_an_unreachable_scheduler_is_one_line_within_seconds(listens):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        address, started = f"127.0.0.1:{silent.getsockname()[1]}", time.monotonic()
        assert "No Dask scheduler answers" in refusal("train", "--cluster", address)
    assert time.monotonic() - started < 30
    assert "is no address" in refusal("read", "a.png", "--cluster", "127.0.0.1:port", status=2)
    assert not list(Path().iterdir())
