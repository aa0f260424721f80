"""Files that appear whole or not at all, and names that stay text."""

import contextlib
import gzip
import hashlib
import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from jaxrl_envs.core.errors import InputError

MAX_BYTES = 2**30


@contextlib.contextmanager
def write_whole(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is complete and on the disk."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def read_text(path: Path) -> str:
    """A UTF-8 file, which is gzipped if its name ends in .gz."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"{path} holds more than {MAX_BYTES >> 20} MB. Split or thin it.")
        return data.decode("utf-8-sig")
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', 0) or error}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV or JSON in UTF-8.") from None


def write_text(text: str, path: Path) -> None:
    with write_whole(path) as file:
        file.write(text.encode())


def path_name(label: str) -> str:
    """A label as one harmless path component. Different labels differ on any file system."""
    plain = re.sub(r"[^a-z0-9_-]+", "_", label.lower())[:60]
    return plain if plain == label else f"{plain}.{hashlib.sha256(label.encode()).hexdigest()[:8]}"
