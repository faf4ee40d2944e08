"""What each item and prompt was when it was last shown, as a digest.

The rows lie in the table of digests, `imports`, under the negative of the arena's id, which keeps
them apart from the digests of its imports.
"""

import json
from collections.abc import Mapping

from sqlalchemy import Connection, delete, insert, select

from wakeduel.arena.storage.schema import imports
from wakeduel.arena.values import now

#: An item and a prompt. Either may be "": a prompt's wording has no item, and the question neither.
Subject = tuple[str, str]


def read_contents(connection: Connection, arena: int) -> dict[Subject, str]:
    rows = connection.execute(
        select(imports.c.log, imports.c.fingerprint).where(imports.c.arena == -arena)
    )
    return {tuple(json.loads(subject)): digest for subject, digest in rows}


def write_contents(connection: Connection, arena: int, contents: Mapping[Subject, str]) -> None:
    """Subjects that are left out stay, since they may come back."""
    every = read_contents(connection, arena) | dict(contents)
    shared = {"arena": -arena, "length": 0, "imported_at": now()}
    rows = [
        {"number": number, "log": json.dumps(subject), "fingerprint": digest, **shared}
        for number, (subject, digest) in enumerate(every.items())
    ]
    connection.execute(delete(imports).where(imports.c.arena == -arena))
    connection.execute(insert(imports), rows)
