"""Reading a user's text file."""

import gzip
import zlib
from pathlib import Path

from jaxrl_envs.core.errors import InputError

MAX_BYTES = 2**30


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
        raise InputError(f"{path} is not UTF-8 text. Save it as plain text in UTF-8.") from None
