"""Input past a limit is refused with one message, and without exhausting memory."""

import gzip
import os
import subprocess
import sys

import pytest


def wide_header(path):
    path.write_text(
        "@relation r\n" + "".join(f"@attribute a{n} real\n" for n in range(1_000_000)) + "@data\n{}\n"
    )


def wide_dense_rows(path):
    path.write_text(
        "@relation r\n" + "".join(f"@attribute a{n} real\n" for n in range(100_001)) + "@data\n1\n"
    )


def many_sparse_rows(path):
    path.write_text(
        "@relation r\n"
        + "".join(f"@attribute a{n} {{no,yes}}\n" for n in range(50_000))
        + "@data\n"
        + "{}\n" * 200_000
    )


def gzip_bomb(path):
    path.write_bytes(gzip.compress(b"1,2,a\n" * 2_000_000) * 400)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's address-space limit")
@pytest.mark.parametrize(
    ("make", "word"),
    [
        (wide_header, "memory"),
        (wide_dense_rows, "100,000 columns"),
        (many_sparse_rows, "memory"),
        (gzip_bomb, "expands"),
        (lambda path: os.symlink("/dev/zero", path), "line is longer"),
    ],
)
def test_oversized_input_is_refused_under_a_memory_cap(tmp_path, make, word):
    import resource

    make(tmp_path / "data")
    done = subprocess.run(
        [sys.executable, "-m", "ibk", "info", tmp_path / "data"],
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)),
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert word in done.stderr


def weighted_file(write, scale):
    rows = [(0, "a", 1), (1, "a", 1), (3, "b", 1.5), (7, "b", 1), (8, "b", 1), (10, "a", 0.5)]
    lines = " / ".join(f"{x},{y},{{{weight * scale}}}" for x, y, weight in rows)
    return write(f"@relation r / @attribute x numeric / @attribute y {{a,b}} / @data / {lines}", "w.arff")


@pytest.mark.parametrize("scale", [1e308, 1e61, 1e-61, 1e-320])
def test_row_weights_past_the_limits_are_refused(ibk, write, scale):
    assert ibk("classify", weighted_file(write, scale)).fails_with(1, "largest row weight", "divide all")


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("scale", [6e59, 1e-60])
def test_row_weights_at_the_limits_give_the_same_figures(ibk, write, scale):
    def figure(name, scale):
        return float(ibk("classify", weighted_file(write, scale), "--print", name).out)

    assert figure("accuracy", scale) == pytest.approx(4 / 6)
    for name in ("kappa", "mcc", "roc_area", "rmse"):
        assert figure(name, scale) == pytest.approx(figure(name, 1))
