"""The bytes of a file, a bundled set or a pipe, in a form that can be read more than once."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, NamedTuple, Self

import numpy as np

from ibk.errors import DataError, error_at, quoted, suggestion
from ibk.formats import bundled
from ibk.formats.limits import LONGEST_LINE
from ibk.runtime.memory import available_memory, keep_freed_memory

BLOCK_CHARACTERS = 1 << 22
_LAST_BLOCK_LEAST = 1 << 16
_CHUNK = 1 << 20
_SPOOL_IN_MEMORY = 1 << 25


class Block(NamedTuple):
    """A run of whole lines of text, each ending in a line feed."""

    text: str
    line: int  # of its first
    last: bool
    reread: Callable[[], str]  # so that a reader need not hold on to the text


class Source:
    """An open input that can be rewound. A pipe is copied first, and gzip is expanded."""

    def __init__(self, path: str | os.PathLike[str], encoding: str = "utf-8-sig") -> None:
        path = os.fspath(path)
        self.name = "standard input" if path == "-" else path
        self.encoding = encoding
        self.file: IO[bytes] = _open(path)
        try:
            if path == "-" or not self.file.seekable():
                self._replace_by_copy(self.file, expands=False, close=path != "-")
            if self.starts_with(b"\x1f\x8b"):
                self._decompress()
        except BaseException:
            self.file.close()
            raise
        self._text = io.TextIOWrapper(self.file, encoding, errors="surrogateescape")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._text.close()

    def starts_with(self, *signatures: bytes) -> bool:
        """Whether the first bytes are one of the signatures."""
        self.file.seek(0)
        start = self.file.read(8)
        self.file.seek(0)
        return start.startswith(signatures)

    def head(self, characters: int) -> str:
        """The start of the text."""
        self._text.seek(0)
        return self._decoded(self._text.read, characters)

    def blocks(self) -> Iterator[Block]:
        """The text from its start, a few megabytes at a time. The last block is large enough to hold any footer."""
        self._text.seek(0)
        self._line, last = 1, False
        while not last:
            start, line = self._text.tell(), self._line
            text = self._decoded(self._text.read, BLOCK_CHARACTERS)
            self._line += _count_lines(text)
            text += self.next_line()
            end = self._text.tell()
            rest = self._decoded(self._text.read, _LAST_BLOCK_LEAST)
            last = len(rest) < _LAST_BLOCK_LEAST
            if last:
                text = (text + rest).removesuffix("\x1a")  # DOS tools end a file with Ctrl-Z
            else:
                self._text.seek(end)
                keep_freed_memory()
            yield Block(
                text if text.endswith("\n") else text + "\n",
                line,
                last,
                partial(self._reread, start, len(text)),
            )

    def next_line(self) -> str:
        """One more line after the current block, for a row that runs on."""
        line = self._decoded(self._text.readline, LONGEST_LINE)
        if len(line) == LONGEST_LINE:
            raise self._line_too_long(self._line)
        self._line += 1
        return line

    def check_decoded(self, text: str, line: int) -> None:
        """Refuses text, starting on the given line, that was not in the expected encoding."""
        place = text.find("\0")
        if place < 0 and not text.isascii():
            try:
                text.encode()
            except UnicodeEncodeError as error:
                place = error.start
        if place >= 0:
            raise self._undecodable(line + text.count("\n", 0, place))

    def _undecodable(self, line: int | None) -> DataError:
        return error_at(
            self.name,
            f"this is not {self.encoding.removesuffix('-sig')} text; save it as UTF-8, or name its encoding: "
            "--encoding cp1252 for most Windows files, --encoding utf-16 for Excel's Unicode text",
            line,
        )

    def _line_too_long(self, line: int | None) -> DataError:
        return error_at(
            self.name, f"a line is longer than {LONGEST_LINE:,} characters, which is ibk's limit", line
        )

    def _decoded(self, read: Callable[[int], str], characters: int) -> str:
        try:
            return read(characters)
        except UnicodeError:
            raise self._undecodable(None) from None

    def _reread(self, start: int, length: int) -> str:
        resume = self._text.tell()
        self._text.seek(start)
        text = self._text.read(length)
        self._text.seek(resume)
        return text

    def _decompress(self) -> None:
        import gzip
        import zlib

        try:
            self._replace_by_copy(gzip.GzipFile(fileobj=self.file), expands=True, close=True)  # type: ignore[arg-type]
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise error_at(self.name, "the gzip file is cut short or damaged; fetch it again") from None

    def _replace_by_copy(self, stream: IO[bytes], expands: bool, close: bool) -> None:
        """Copies the stream to memory, or if large to a temporary file, and reads from the copy from then on."""
        copy: IO[bytes] = io.BytesIO()
        size, unbroken, most = 0, 0, None
        while chunk := stream.read(_CHUNK):
            size += len(chunk)
            unbroken = 0 if b"\n" in chunk or b"\r" in chunk else unbroken + len(chunk)
            if unbroken > 4 * LONGEST_LINE:
                raise self._line_too_long(None)
            if size > _SPOOL_IN_MEMORY and isinstance(copy, io.BytesIO):
                import tempfile

                held, copy = copy.getvalue(), tempfile.TemporaryFile()  # noqa: SIM115
                copy.write(held)
                most = available_memory() // 4 if expands else None
            if most is not None and size > most:
                problem = f"it expands to more than {most / 1e9:.1f} GB, a quarter of the free memory"
                raise error_at(self.name, problem + "; use fewer rows")
            copy.write(chunk)
        if close:
            self.file.close()
        self.file = copy


def _count_lines(text: str) -> int:
    """The number of line feeds. This is several times faster than `str.count` on a large block."""
    return int(np.count_nonzero(np.frombuffer(text.encode(errors="replace"), np.uint8) == ord("\n")))


def locate(path: str) -> str:
    """The path itself, or the bundled set of that name when there is no such file."""
    return path if os.path.isfile(path) else bundled.find(path) or path


def _open(path: str) -> IO[bytes]:
    if path == "-":
        return sys.stdin.buffer
    try:
        return open(locate(path), "rb")
    except FileNotFoundError:
        folder, name = os.path.split(path)
        nearby = sorted(os.listdir(folder or ".")) if os.path.isdir(folder or ".") else []
        hint = suggestion(name, nearby + ([] if folder else bundled.names()))
        remedy = hint if hint.endswith("?") else "`ibk datasets` lists the bundled sets"
        raise DataError(f"there is no file {quoted(path, 200)}; {remedy}") from None
    except OSError as error:
        raise error_at(path, f"cannot read it: {error.strerror}") from None
