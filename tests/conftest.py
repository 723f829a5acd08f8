import io
import json
import sys
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from ibk.cli.program import run

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("thorough", settings.get_profile("quick"), derandomize=False, max_examples=600)
settings.load_profile("quick")


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def rows(self):
        import csv

        assert self.status == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out, newline="")))

    def column(self, name):
        return [row[name] for row in self.rows]

    def fails_with(self, status, *words):
        """One line on standard error that holds every word, and nothing on standard output."""
        assert (self.status, self.out, self.err.count("\n")) == (status, "", 1), self
        assert all(word in self.err for word in words), self.err
        return True


@pytest.fixture
def ibk(capsys, monkeypatch, tmp_path):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("IBK_DATA", raising=False)

    def call(*words, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        status = run([str(word) for word in words])
        return Result(status, *capsys.readouterr())

    return call


@pytest.fixture
def write(tmp_path):
    """Writes a file and returns its path. ' / ' separates lines."""

    def create(content, name="data.csv"):
        if isinstance(content, str):
            content = (content.replace(" / ", "\n") + "\n").encode()
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return create
