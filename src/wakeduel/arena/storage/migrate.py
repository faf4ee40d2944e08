"""Bringing a store up to this version's schema. Imported only when that is due."""

import threading
from functools import cache
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

_SCRIPTS = Path(__file__).parents[1] / "migrations"
# Alembic keeps the running migration in module globals.
_ONE_AT_A_TIME = threading.Lock()


@cache
def known_revisions() -> list[str]:
    """The newest first."""
    return [script.revision for script in ScriptDirectory(_SCRIPTS).walk_revisions()]


def upgrade(connection: Connection, revision: str = "head") -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
    with _ONE_AT_A_TIME:
        command.upgrade(config, revision)
