"""Writing files: whole or not at all, into folders that exist, with no cell a formula."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from wakeduel.core.errors import WakeduelError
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


#: The columns of an arena's export. A source that has them all is read to the letter.
EXPORT_COLUMNS = (
    *("vote_id", "left", "right", "outcome", "count", "voted_at", "metadata"),
    *("asked_at", "duel_metadata", "retracted_at", "retraction_reason"),
)
#: Those that it adds if it holds votes on more than two items.
RANKING_COLUMNS = ("items", "places")

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def _needs_guard(text: str) -> bool:
    # Text that looks guarded already is guarded again, so that the guard can always be undone.
    bare = text.lstrip("'")
    return bare.startswith(("\t", "\r", "\n")) or bare.lstrip().startswith(_FORMULA_STARTS)


def spreadsheet_safe(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return "'" + text if _needs_guard(text) else text


def unguarded(text: str) -> str:
    """Undo `spreadsheet_safe`."""
    return text[1:] if text.startswith("'") and _needs_guard(text) else text


def prepare(folder: Path, names: Iterable[str] = ()) -> None:
    """Make the folder, and fail now if these files could not be saved in it after the work."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise WakeduelError(
            f"Cannot make the folder {folder}: {cause}. Choose another --out."
        ) from None
    for name in names:
        check_writable(folder / name)


def remove(paths: Iterable[Path]) -> None:
    try:
        for path in paths:
            path.unlink(missing_ok=True)
    except OSError as error:
        raise WakeduelError(f"Cannot remove {error.filename}: {error.strerror}.") from None
