"""Output files that are checked before the work and replaced only when complete."""

import codecs
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO, TextIO, cast

from ibk.errors import DataError, UsageError


def _is_device(path: str) -> bool:
    """Such as /dev/null or a named pipe, which must be written to and never replaced."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def same_file(first: str, second: str) -> bool:
    return os.path.isfile(first) and os.path.isfile(second) and os.path.samefile(first, second)


def check_output(path: str, inputs: Iterable[str | None] = ()) -> None:
    if path == "-" or _is_device(path):
        return
    if any(other and same_file(path, other) for other in inputs):
        raise UsageError(f"{path} is an input, and writing it would destroy it; choose another name")
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.isdir(path):
        raise DataError(f"cannot write {path}: it is a folder")
    if not os.path.isdir(folder):
        raise DataError(f"cannot write {path}: its folder does not exist")
    if not os.access(folder, os.W_OK) or (os.path.exists(path) and not os.access(path, os.W_OK)):
        raise DataError(f"cannot write {path}: permission denied")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Writes beside the file and renames at the end, so a failure leaves the old file as it was."""
    path = os.fspath(path)
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".ibk-{os.urandom(6).hex()}.tmp")
    try:
        if _is_device(path):
            with open(path, "wb") as file:
                yield file
            return
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise DataError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        with suppress(OSError):
            os.unlink(draft)


@contextmanager
def replacing_text(path: str) -> Iterator[TextIO]:
    """UTF-8, and compressed if the name ends in .gz."""
    with replacing(path) as file, ExitStack() as stack:
        if path.lower().endswith(".gz"):
            import gzip

            file = cast(BinaryIO, stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0)))
        yield cast(TextIO, codecs.getwriter("utf-8")(file, "backslashreplace"))


@contextmanager
def sole_writer(path: str, patience: float = 60) -> Iterator[None]:
    """Keeps other runs of ibk from changing the file meanwhile. The lock dies with a program that crashes."""
    from filelock import FileLock, Timeout

    folder, name = os.path.split(os.path.realpath(path))
    try:
        with FileLock(os.path.join(folder, f".{name}.lock"), timeout=patience):
            yield
    except Timeout:
        raise DataError(
            f"another run of ibk is writing {path}; wait for it, or write to another file"
        ) from None
