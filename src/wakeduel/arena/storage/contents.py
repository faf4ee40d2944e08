"""What each item and prompt was when it was last shown, as a digest."""

import json
from collections.abc import Mapping

from sqlalchemy import Connection, delete, insert, select

from wakeduel.arena.storage.schema import contents as table

#: An item and a prompt. Either may be "": a prompt's wording has no item, and the question neither.
Subject = tuple[str, str]


def read_contents(connection: Connection, arena: int) -> dict[Subject, str]:
    rows = connection.execute(select(table.c.subject, table.c.digest).where(table.c.arena == arena))
    return {tuple(json.loads(subject)): digest for subject, digest in rows}


def write_contents(connection: Connection, arena: int, contents: Mapping[Subject, str]) -> None:
    """Subjects that are left out stay, since they may come back."""
    every = read_contents(connection, arena) | dict(contents)
    rows = [
        {"arena": arena, "number": number, "subject": json.dumps(subject), "digest": digest}
        for number, (subject, digest) in enumerate(every.items())
    ]
    connection.execute(delete(table).where(table.c.arena == arena))
    connection.execute(insert(table), rows)
