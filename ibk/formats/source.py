"""The bytes of a file, a bundled set or a pipe, in a form that can be read more than once."""

import codecs
import errno
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib import import_module
from typing import IO, NamedTuple, Self

import numpy as np

from ibk.errors import DataError, error_at, quoted, suggestion
from ibk.formats import bundled
from ibk.formats.limits import LONGEST_LINE
from ibk.formats.registry import COMPRESSIONS, MODEL_MANIFEST
from ibk.runtime.memory import available_memory, keep_freed_memory

BLOCK_CHARACTERS = 1 << 22
LAST_BLOCK_LEAST = 1 << 16
_LONG_LINE = 4000
_MOST_CHUNKS = 12  # in a block of long lines
_CHUNK = 1 << 20
_MOST_LAYERS = 2  # of compression, as in a zip of a .gz file
_ENCODINGS = {"cp1252": "most Windows files", "mac-roman": "old Mac files", "utf-16": "Excel's Unicode text"}
_SPOOL_IN_MEMORY = 1 << 25


class Block(NamedTuple):
    """A run of whole lines of text, each ending in a line feed."""

    text: str
    line: int  # of its first
    last: bool
    reread: Callable[[], str]  # so that a reader need not hold on to the text
    paused: bool = False  # whether a pipe has sent nothing more yet, so these may be its last lines


class Source:
    """An open input that can be rewound. A pipe is copied first, and a compressed file is expanded."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        encoding: str = "utf-8-sig",
        errors: str = "surrogateescape",
        file: IO[bytes] | None = None,
    ) -> None:
        """`errors` is as for `open`. By default, `check_decoded` refuses the bytes that did not decode.

        A `file` that is open already is read in place of the path.
        """
        path = os.fspath(path)
        self.name = "standard input" if path == "-" else path
        self.inner_name = path  # or that of the file within a zip
        self.encoding = encoding
        self.file: IO[bytes] = file or open_bytes(path)
        try:
            if path == "-" or not self.file.seekable():
                self._replace_by_copy(self.file, expands=False, close=path != "-")
            for _ in range(_MOST_LAYERS):
                self._decompress()
        except BaseException:
            self.file.close()
            raise
        self._text = io.TextIOWrapper(self.file, encoding, errors)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._text.close()

    def first_bytes(self) -> bytes:
        """Enough of the start of the file to hold any signature."""
        self.file.seek(0)
        start = self.file.read(512)
        self.file.seek(0)
        return start

    def starts_with(self, *signatures: bytes) -> bool:
        """Whether the first bytes are one of the signatures."""
        return self.first_bytes().startswith(signatures)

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
            text = "".join([*self._chunks(), self.next_line()])
            end = self._text.tell()
            rest = self._decoded(self._text.read, LAST_BLOCK_LEAST)
            last = len(rest) < LAST_BLOCK_LEAST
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

    def _chunks(self) -> Iterator[str]:
        """The text of one block. Long lines get more of it, since each block costs time for each column."""
        for _ in range(_MOST_CHUNKS):
            text = self._decoded(self._text.read, BLOCK_CHARACTERS)
            self._line += (lines := _count_lines(text))
            yield text
            if not 0 < lines * _LONG_LINE < len(text):
                return

    def lines(self) -> Iterator[list[tuple[int, str]]]:
        """For each block, the number and text of each line that is not blank. Undecodable text is an error."""
        for block in self.blocks():
            self.check_decoded(block.text, block.line)
            yield [each for each in enumerate(block.text.split("\n"), block.line) if each[1].strip()]

    def next_line(self) -> str:
        """One more line after the current block, for a row that runs on."""
        line = self._decoded(self._text.readline, LONGEST_LINE)
        if len(line) == LONGEST_LINE:
            raise self._line_too_long(self._line)
        self._line += 1
        return line

    def check_decoded(self, text: str, line: int) -> None:
        """Refuses text, starting on the given line, that was not in the expected encoding."""
        if not text.isascii():
            try:
                text.encode()
            except UnicodeEncodeError as error:
                raise self._undecodable(line + text.count("\n", 0, error.start)) from None
        if (place := text.find("\0")) >= 0:
            line += text.count("\n", 0, place)
            remedy = ", or give --encoding utf-16-le if that is the file's encoding" * (line == 1)
            raise error_at(
                self.name, f"it holds a NUL character, which is not text; delete that{remedy}", line
            )

    def _undecodable(self, line: int | None) -> DataError:
        tried = codecs.lookup(self.encoding).name
        others = [f"--encoding {name} for {files}" for name, files in _ENCODINGS.items() if name != tried]
        problem = f"this is not {self.encoding.removesuffix('-sig')} text"
        return error_at(
            self.name, f"{problem}; save it as UTF-8, or name its encoding: {', '.join(others)}", line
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
        """Expands the file, if it is compressed. A zip file is expanded only if it holds a single file."""
        start = self.first_bytes()
        for suffix, (module, signatures) in COMPRESSIONS.items():
            if not start.startswith(signatures) or MODEL_MANIFEST.encode() in start:
                continue
            try:
                if (
                    stream := self._only_member()
                    if suffix == ".zip"
                    else import_module(module).open(self.file)
                ):
                    self._replace_by_copy(stream, expands=True, close=True)
            except (DataError, MemoryError):
                raise
            except Exception:  # each of the modules has errors of its own
                problem = (
                    "zip file is damaged or has a password"
                    if suffix == ".zip"
                    else f"{module} file is cut short or damaged"
                )
                raise error_at(self.name, f"the {problem}; unpack it, or fetch it again") from None

    def _only_member(self) -> IO[bytes] | None:
        import zipfile

        if not zipfile.is_zipfile(self.file):
            return None  # it may be a damaged workbook or model, which their readers report
        archive = zipfile.ZipFile(self.file)
        if len(names := member_names(archive.namelist())) != 1:
            return None
        self.inner_name = names[0]
        return archive.open(names[0])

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


def member_names(names: Iterable[str]) -> list[str]:
    """The names in a zip file, without its folders and what macOS adds."""
    return [
        name for name in names if not name.endswith(("/", ".DS_Store")) and not name.startswith("__MACOSX/")
    ]


def _count_lines(text: str) -> int:
    """The number of line feeds. This is several times faster than `str.count` on a large block."""
    return int(np.count_nonzero(np.frombuffer(text.encode(errors="replace"), np.uint8) == ord("\n")))


def locate(path: str) -> str:
    """The path itself, or the bundled set of that name when there is no such file."""
    return path if os.path.isfile(path) else bundled.find(path) or path


def open_bytes(path: str) -> IO[bytes]:
    """The file or the bundled set at a path, or standard input for -."""
    if path == "-":
        return sys.stdin.buffer
    try:
        return open(locate(path), "rb")
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.EINVAL):  # Windows finds a name with * or ? invalid
            raise error_at(path, f"cannot read it: {error.strerror}") from None
        folder, name = os.path.split(path)
        nearby = sorted(os.listdir(folder or ".")) if os.path.isdir(folder or ".") else []
        hint = suggestion(name, nearby + ([] if folder else bundled.names()))
        remedy = hint if hint.endswith("?") else "`ibk datasets` lists the bundled sets"
        raise DataError(f"there is no file {quoted(path, 200)}; {remedy}") from None
