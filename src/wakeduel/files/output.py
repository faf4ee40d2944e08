"""Writing a file whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wakeduel.errors import WakeduelError
from wakeduel.files.databases import refuse_database


def check_writable(path: str | os.PathLike[str]) -> Path:
    """Fail before long work, not after it, where its result could not be saved."""
    target = Path(path)
    refuse_database(target, "Write to another file.")
    try:
        if target.is_dir():
            raise WakeduelError(f"Cannot write {target}: it is a folder. Give a file name.")
        if not target.parent.is_dir():
            raise WakeduelError(f"Cannot write {target}: create the folder {target.parent} first.")
        if not os.access(target if target.exists() else target.parent, os.W_OK):
            raise WakeduelError(f"Cannot write {target}: permission denied. Choose another place.")
    except OSError as error:
        raise WakeduelError(f"Cannot write {target}: {error.strerror}.") from None
    return target


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft to write to, which replaces `path` only once it is complete."""
    target = check_writable(path)
    # A device or a pipe must be written to, never replaced.
    in_place = target.exists() and not target.is_file()
    real = target.resolve()
    draft = target if in_place else real.with_name(f".{secrets.token_hex(6)}{target.suffix}")
    try:
        yield draft
        if not in_place:
            draft.replace(real)
    except OSError as error:
        raise WakeduelError(f"Cannot write {target}: {error.strerror or error}.") from None
    finally:
        if not in_place:
            draft.unlink(missing_ok=True)


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
