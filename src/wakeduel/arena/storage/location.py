"""Where a store is: a path or a URL, and how to speak of it without its password."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from wakeduel.core.errors import WakeduelError, import_extra, printable

_URL = re.compile(r"\s*([A-Za-z][\w+.-]+)://")
# A mistyped URL, or libpq's "host=… password=…", must not become the name of a new file.
_LIKE_A_URL = re.compile(r"://|(^|/)postgres[\w+]*(:|//)|password\s*=|:[^/\\]*@", re.IGNORECASE)
_AROUND_HOSTS = re.compile(r"(.*?://(?:[^:/]*(?::[^@]*)?@)?)([^/?]*)(.*)", re.DOTALL)
_URL_FORM = (
    "Write it as postgresql://user:password@host:5432/database, "
    "with any @, /, ? or % in the user or password percent-encoded (@ is %40)."
)


@dataclass(frozen=True)
class Location:
    """Either `path` (SQLite) or libpq's `parameters` (PostgreSQL) is set."""

    label: str
    path: Path | None = None
    parameters: dict[str, str] = field(default_factory=dict, repr=False)

    def without_password(self, text: str) -> str:
        for key, value in self.parameters.items():
            if key.endswith("password") and value:
                text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", "***", text)
        return text


def _parse_url(text: str) -> URL | None:
    try:
        return make_url(text.strip())
    except (ArgumentError, ValueError):
        return None  # not raised from here: the cause quotes the URL


def _hosts(text: str) -> dict[str, str] | None:
    """libpq's `host` and `port` for a list such as `one:5432,[::1]:5433,%2Frun%2Fpostgresql`."""
    psycopg = import_extra("psycopg", "postgres", "A PostgreSQL store")
    try:
        found: dict[str, str] = psycopg.conninfo.conninfo_to_dict(f"postgresql://{text}")
    except (psycopg.Error, ValueError):
        return None
    return found if re.fullmatch(r"[\d,]*", found.get("port", "")) else None


def _can_be_a_host(name: str) -> bool:
    """The driver lets the resolver's error for a name such as `db..example` escape."""
    try:
        return name.startswith(("/", "@")) or name.encode("idna") is not None
    except UnicodeError:
        return False


def _postgresql(text: str) -> Location:
    # libpq reads the hosts. SQLAlchemy reads the rest, where it forgives more than libpq does.
    _, login, hosts, rest, _ = _AROUND_HOSTS.split(text.strip())
    url = _parse_url(login + rest)
    malformed = WakeduelError(f"The store's URL is malformed. {_URL_FORM}")
    # An unescaped character moves a part of the password into the host or the database's name.
    if url is None or "@" in f"{hosts}{url.database}{[*url.query]}" or re.search(r"\?\w+=", login):
        raise malformed
    query = {key: values[-1] for key, values in url.normalized_query.items()}
    if len(url.normalized_query.get("host", ())) > 1:  # libpq would take only the last
        raise WakeduelError("List a store's hosts as in postgresql://user@one:5432,two:5433/db.")
    if (servers := _hosts(hosts)) is None:
        raise malformed
    named = {"user": url.username, "password": url.password, "dbname": url.database}
    parameters = {key: value for key, value in named.items() if value} | servers | query
    if not all(map(_can_be_a_host, parameters.get("host", "").split(","))):
        raise malformed
    user = f"{quote(url.username)}@" if url.username else ""
    database = "" if url.database is None else f"/{url.database}"
    return Location(printable(f"postgresql://{user}{hosts}{database}"), parameters=parameters)


def _sqlite(text: str) -> Location:
    if text.strip() in ("", ":memory:"):
        raise WakeduelError(
            "A store is a file, such as arena.db, or a PostgreSQL URL. "
            "To learn in memory, use wakeduel.Learner."
        )
    if "\0" in text:
        raise WakeduelError("The store's path holds a NUL character.")
    text = os.path.expanduser(text)  # noqa: PTH111 (Path's own raises for an unknown user)
    return Location(printable(text), path=Path(text).absolute())


def locate(store: object) -> Location:
    if isinstance(store, URL):
        store = store.render_as_string(hide_password=False)
    if not isinstance(store, str | os.PathLike):
        raise WakeduelError(f"A store is a path or a URL, not {type(store).__name__}.")
    text = os.fsdecode(store)
    if not (match := _URL.match(text)):
        if _LIKE_A_URL.search(text):
            raise WakeduelError(f"The store looks like a malformed URL. {_URL_FORM}")
        return _sqlite(text)
    database = match[1].lower().partition("+")[0]
    if database in ("postgres", "postgresql"):
        return _postgresql(text)
    if database != "sqlite":
        raise WakeduelError(
            f"A store is an SQLite file or a postgresql:// URL; {database}:// is not supported."
        )
    url = _parse_url(text)
    if url is None or url.host or url.username or url.query:
        raise WakeduelError("An SQLite URL is sqlite:///path, with no options. Or give the path.")
    return _sqlite(url.database or "")
