"""An experiment gives the same bytes however it is run: resumed, in processes, or on a cluster."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
import terminals
from filelock import FileLock

from ibk.experiments.task import FitTask

SMALL = ("--repeats", 2, "--folds", 3, "--jobs", 1, "--format", "json")
LONG = ("experiment", "glass", "cpu", "-k", "1..12", "--repeats", 6, "--format", "json", "-q")


def started(*words, **settings):
    settings = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | settings
    return terminals.started([sys.executable, "-m", *words], **settings)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def lines(path):
    return Path(path).read_bytes().count(b"\n") if Path(path).exists() else 0


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def computed(monkeypatch):
    """The data, k and seed of all that this process computes."""
    seen, run = set(), FitTask.run

    def recording(task, fitted):
        seen.update((task.fold_plan.data.name, variant.k, task.seed) for variant in task.variants)
        return run(task, fitted)

    monkeypatch.setattr(FitTask, "run", recording)
    return seen


@pytest.mark.parametrize("stop", [subprocess.Popen.kill, terminals.press_ctrl_c])
def test_a_stopped_run_resumes_to_the_same_bytes(ibk, stop):
    whole = ibk(*LONG, "--jobs", 1, "-o", "whole.jsonl")
    with started("ibk", *LONG, "--jobs", 2, "-o", "broken.jsonl", stderr=subprocess.PIPE) as process:
        wait_until(lambda: lines("broken.jsonl") > 1)
        workers = psutil.Process(process.pid).children(recursive=True)
        stop(process)
        errors = process.communicate()[1]
    assert (process.returncode == 130, errors) == (stop is terminals.press_ctrl_c, b"")
    assert len(workers) >= 2
    wait_until(lambda: all(map(has_ended, workers)))
    assert 1 < lines("broken.jsonl") < lines("whole.jsonl")
    assert ibk(*LONG, "--jobs", 1, "-o", "broken.jsonl").out == whole.out != ""
    assert Path("broken.jsonl").read_bytes() == Path("whole.jsonl").read_bytes()


def test_one_repeat_shared_among_processes_gives_the_same(ibk):
    words = ("experiment", "cpu", "-k", "1..120", "--repeats", 1, "--format", "json")
    assert ibk(*words, "--jobs", 2).json == ibk(*words, "--jobs", 1).json


def test_only_what_changed_is_computed_again(ibk, write, computed):
    rows = " / ".join(f"{row},{row * 7 % 5},{'ab'[row % 3 % 2]}" for row in range(20))
    write(f"x,y,class / {rows}")

    def fresh(*words):
        words = ("experiment", "data.csv", "iris", *SMALL, *words)
        expected = ibk(*words).json
        computed.clear()
        assert ibk(*words, "-o", "saved.jsonl").json == expected
        return computed

    assert len(fresh("-k", "1,3", "--no-nested")) == 8
    assert len(fresh("-k", "1,3")) == 8
    assert not fresh("-k", "3,1")
    assert {k for _, k, _ in fresh("-k", "1,3,5")} == {5}
    assert {seed for *_, seed in fresh("-k", "1,3", "--repeats", 3)} == {3}
    for change in (("--ignore", 1), ("--folds", 4), ("--metric", "manhattan")):
        assert len(fresh("-k", "1,3", *change)) == 8
    write(f"x,y,class / {rows.replace('19,', '25,')}")
    assert {name for name, *_ in fresh("-k", "1,3")} == {"data.csv"}


def test_torn_and_altered_lines_are_computed_again(ibk, computed):
    words = ("experiment", "cpu", "-k", "1,3", *SMALL, "-o", "saved.jsonl")
    first, saved = ibk(*words).json, Path("saved.jsonl").read_bytes()
    Path("saved.jsonl").write_bytes(saved.replace(b"[70.0", b"[71.0", 1)[:-40])
    computed.clear()
    again = ibk(*words)
    assert "2 unfinished or damaged lines" in again.err
    assert (again.json, len(computed), Path("saved.jsonl").read_bytes()) == (first, 2, saved)


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"my notes", "something other"), (b'{"ibk": "experiment results", "format": 3}\n', "newer ibk")],
)
def test_other_files_are_left_alone(ibk, write, content, message):
    path = write(content, "saved")
    assert ibk("experiment", "iris", "-o", path).fails_with(1, message)
    assert path.read_bytes() == content


def test_a_results_file_has_one_writer(ibk):
    with FileLock(".saved.lock"):
        assert ibk("experiment", "iris", "-o", "saved").fails_with(1, "another run")


def shared_queries(ibk):
    """Commands that share their queries among workers, once the models that they need are saved."""
    ibk("train", "glass", "-k", 3, "--confidence", 0.9, "-o", "glass.ibk")
    ibk("train", "iris", "--weka", "--weighting", "inverse", "--window", 60, "-o", "weka.ibk")
    return [
        ("predict", "glass.ibk", "glass"),
        ("predict", "weka.ibk", "iris", "-k", 100),
        ("neighbours", "glass", "--all", "--radius", 0.2),
        ("neighbours", "glass.ibk", "--test", "glass", "--format", "json"),
    ]


@pytest.mark.skipif(terminals.IS_WINE, reason="under Wine, Dask's scheduler can miss the death of a worker")
def test_a_dask_cluster_gives_the_local_results_even_if_a_worker_is_killed(ibk, tmp_path):
    from distributed import Client

    from ibk.formats.bundled import find

    # The cluster runs in another folder, where this relative name means nothing.
    Path("own.arff").write_bytes(Path(find("labor")).read_bytes())
    words, elsewhere = (*LONG, "own.arff"), tmp_path / "elsewhere"
    elsewhere.mkdir()
    local = ibk(*words, "--jobs", 1, "-o", "local.jsonl")
    private = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    with ExitStack() as stack:
        contact = elsewhere / "scheduler.json"
        scheduler = ("dask", "scheduler", *private, "--port", 0, "--scheduler-file", contact)
        head = stack.enter_context(started(*scheduler, cwd=elsewhere))
        wait_until(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        worker = (
            "dask",
            "worker",
            address,
            *private,
            "--nthreads",
            1,
            "--no-nanny",
            "--local-directory",
            ".",
        )
        workers = [stack.enter_context(started(*worker, cwd=elsewhere)) for _ in range(2)]
        client = stack.enter_context(Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=120)

        assert ibk(*words, "--cluster", address).json == local.json
        assert all(client.run(lambda: "ibk.experiments.task" in sys.modules).values())

        noted = ibk("experiment", "weather", "-k", 20, "--cluster", address)
        assert "weather: k = 20 is more than" in noted.err

        for queries in shared_queries(ibk):
            assert ibk(*queries, "--cluster", address) == ibk(*queries)

        predict = ("ibk", "predict", "glass.ibk", "-", "--cluster", address)
        head_lines, _, rows = Path(find("glass")).read_text().partition("@data\n")
        piped = stack.enter_context(
            started(*predict, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        )
        print(head_lines, "@data", rows, sep="\n", file=piped.stdin, flush=True)
        answers = piped.stdout.readline()

        run = ("ibk", *words, "--cluster", address, "-o", "cluster.jsonl")
        with started(*run, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as process:
            wait_until(lambda: lines("cluster.jsonl") > 1)
            workers[0].kill()
            assert lines("cluster.jsonl") < lines("local.jsonl")
            assert process.communicate(timeout=120) == (local.out, "")
        assert (process.returncode, len(client.nthreads())) == (0, 1)
        client.close()

        piped.stdin.write(rows)
        piped.stdin.close()
        twice = f"{head_lines}@data\n{rows}{rows}".encode()
        assert answers + piped.stdout.read() == ibk("predict", "glass.ibk", "-", stdin=twice).out

        run = ("ibk", *words, "--repeats", 50, "--cluster", address, "-o", "lost.jsonl")
        with started(*run, stderr=subprocess.PIPE, encoding="utf-8") as process:
            wait_until(lambda: lines("lost.jsonl") > 1)
            head.kill()
            error = process.communicate(timeout=120)[1]
        assert (process.returncode, error.count("\n"), "lost the scheduler" in error) == (1, 1, True), error
    assert Path("cluster.jsonl").read_bytes() == Path("local.jsonl").read_bytes()


def test_a_call_that_answers_only_some_queries_is_followed_by_more(ibk, monkeypatch):
    class OneWorker:
        workers = 1

        def map(self, function, shared, arguments):
            return (function(shared, argument) for argument in arguments)

    words = ("neighbours", "iris", "--all", "--radius", 0.5)
    expected = ibk(*words).out
    monkeypatch.setattr("ibk.search.neighbours.BLOCK_ENTRIES", 640)
    monkeypatch.setattr("ibk.cli.neighbours.connect", lambda _: OneWorker())
    assert ibk(*words, "--cluster", "here").out == expected


@pytest.mark.skipif(
    terminals.IS_WINE and sys.version_info < (3, 13),
    reason="Dask spins until the clock gives the same time five times, as Windows' does and Wine's does not",
)
def test_an_unreachable_scheduler_is_one_error(ibk, monkeypatch):
    import socket

    monkeypatch.setattr("ibk.runtime.cluster._PATIENCE", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert ibk("experiment", "iris", "--cluster", address).fails_with(1, "no Dask scheduler answers")
