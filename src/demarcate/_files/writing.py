"""Write a file so that neither a failure nor a second run leaves it half-written."""

import os
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from demarcate._errors import InputError


def check_destination(path: Path | None, endings: Collection[str], *inputs: Path) -> None:
    """Refuse a bad destination before any work is done."""
    if path is None:
        return
    if path.suffix.lower() not in endings:
        raise InputError(f"Cannot write {path.name!r}: its name must end in {', '.join(endings)}.")
    if not path.parent.is_dir() or path.is_dir():
        raise InputError(f"Cannot write {str(path)!r}: it must be a file in a folder that exists.")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"Writing {str(path)!r} would destroy an input. Choose another name.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file that takes the place of `path` once it is complete and on the disk."""
    final = path.resolve()
    scratch = final.with_name(f".{final.stem}.{uuid.uuid4().hex[:8]}{path.suffix.lower()}")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(final)
    except OSError as error:
        raise InputError(f"Cannot write {str(path)!r}: {error.strerror or error}.") from error
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Refuse other runs that would write `path`. The system frees the lock of a process that is killed."""
    from filelock import FileLock, Timeout

    final = path.resolve()
    marker = final.with_name(f".{final.name}.lock")
    try:
        held = FileLock(marker).acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another run is writing {path.name}, or was suspended while doing so. Let it finish or end it, or choose "
            "another output."
        ) from None
    with held:
        try:
            yield
        finally:
            with suppress(OSError):  # Windows keeps an open file, and filelock removes it there
                marker.unlink()
