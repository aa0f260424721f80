"""Files that appear whole or not at all, and names that stay text."""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from jaxrl_envs.core.errors import InputError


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


def write_text(text: str, path: Path) -> None:
    with write_whole(path) as file:
        file.write(text.encode())


def path_name(label: str) -> str:
    """A label as one harmless path component. Different labels differ on any file system."""
    plain = re.sub(r"[^a-z0-9_-]+", "_", label.lower())[:60]
    return plain if plain == label else f"{plain}.{hashlib.sha256(label.encode()).hexdigest()[:8]}"
