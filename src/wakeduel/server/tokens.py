"""The token of a study that was given none. It is kept, so that its links outlive a restart."""

import hashlib
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from typer import get_app_dir

from wakeduel import Store
from wakeduel.core.errors import WakeduelError
from wakeduel.server.settings import TOKEN_VARIABLE


def token_file(store: Store) -> Path:
    """Among the user's own files, not beside the store, whose folder may be shared or copied."""
    place = os.path.realpath(store.location) if store.is_sqlite else store.location
    name = hashlib.sha256(os.fsencode(place)).hexdigest()[:16]
    return Path(get_app_dir("wakeduel"), "tokens", name)


def kept_token(file: Path) -> str:
    try:
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        if not file.exists():
            _create(file)
        if os.name == "posix" and file.stat().st_mode & 0o077:
            problem = "others can read it"
        elif not (token := file.read_text("ascii", "replace").strip()).isalnum():
            problem = "it holds no token"
        else:
            return token
    except OSError as error:
        raise WakeduelError(
            f"Cannot keep the study's token in {file.parent}: {error.strerror}. "
            f"Set {TOKEN_VARIABLE} to a token of your own."
        ) from None
    raise WakeduelError(f"Cannot use {file}: {problem}. Delete it, and the study gets new links.")


def _create(file: Path) -> None:
    """Whole and private from its first moment. Of two starts at once, both get the first's."""
    with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft, suppress(FileExistsError):
        print(secrets.token_hex(24), file=draft, flush=True)
        os.fsync(draft.fileno())
        os.link(draft.name, file)
