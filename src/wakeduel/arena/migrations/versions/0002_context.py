"""Context, and more than two items. Released, this never changes, so it shares no code."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_CONTEXT = "voter", "prompt", "labels", "features"
_LIFTED = "voter", "prompt"
# A row's metadata may take 100,000 characters.
_PAGE = 200

# An import gave all its rows the moment of importing, which says nothing about the votes.
_SET_TIMES = """
UPDATE wakeduel_votes SET time = voted_at
WHERE id NOT LIKE 'log-________-________________-%'
AND (
    NOT EXISTS (
        SELECT 1 FROM wakeduel_votes AS near
        WHERE near.arena = wakeduel_votes.arena
        AND near.number IN (wakeduel_votes.number - 1, wakeduel_votes.number + 1)
        AND near.voted_at = wakeduel_votes.voted_at
    )
    OR EXISTS (
        SELECT 1 FROM wakeduel_duels AS duel
        WHERE duel.id = wakeduel_votes.id AND duel.arena + 0 = wakeduel_votes.arena
    )
)
"""
_INHERIT = """
UPDATE wakeduel_votes SET voter = coalesce(voter, :voter), prompt = coalesce(prompt, :prompt)
WHERE id = :id AND arena + 0 = :arena
"""
_TOTAL = """
UPDATE wakeduel_arenas SET (named_votes, left_wins, right_wins) = (
    SELECT count(coalesce(vote.voter, vote.prompt)),
        coalesce(sum(CASE WHEN vote.outcome = 'left' THEN vote.times END), 0),
        coalesce(sum(CASE WHEN vote.outcome = 'right' THEN vote.times END), 0)
    FROM wakeduel_votes AS vote
    WHERE vote.arena = wakeduel_arenas.id AND vote.retracted_at IS NULL
)
"""


def upgrade() -> None:
    # Every transaction starts with an arena's row, so taking that table first cannot deadlock.
    _add("wakeduel_arenas", sa.Text, "settings", "context_names")
    for name in ("named_votes", "left_wins", "right_wins", "rankings", "surplus"):
        total = sa.Column(name, sa.BigInteger, nullable=False, server_default="0")
        op.add_column("wakeduel_arenas", total)
    _add("wakeduel_duels", sa.Text, *_CONTEXT, "more_items", "places")
    _add("wakeduel_duels", sa.Integer, "size")
    _add("wakeduel_votes", sa.BigInteger, "time", "retracted_version")
    _add("wakeduel_votes", sa.Text, *_CONTEXT, "ranking")
    op.create_index("wakeduel_items_version", "wakeduel_items", ["arena", "version"])
    op.create_index(
        "wakeduel_votes_retracted",
        "wakeduel_votes",
        ["arena", "retracted_version"],
        sqlite_where=sa.text("retracted_version IS NOT NULL"),
        postgresql_where=sa.text("retracted_version IS NOT NULL"),
    )

    connection = op.get_bind()
    connection.execute(sa.text(_SET_TIMES))
    arenas = connection.execute(sa.text("SELECT id, last_duel, last_vote FROM wakeduel_arenas"))
    for arena, last_duel, last_vote in arenas.all():
        _lift(connection, "wakeduel_votes", arena, last_vote)
        _lift(connection, "wakeduel_duels", arena, last_duel)
    connection.execute(sa.text(_TOTAL))


def _add(table: str, kind: type[sa.types.TypeEngine[Any]], *names: str) -> None:
    for name in names:
        op.add_column(table, sa.Column(name, kind))


def _lift(connection: sa.Connection, table: str, arena: int, last: int) -> None:
    are_duels = table == "wakeduel_duels"
    page = sa.text(
        f"SELECT number, id, metadata FROM {table} "
        "WHERE arena = :arena AND number BETWEEN :first AND :last AND metadata IS NOT NULL"
    )
    change = sa.text(
        f"UPDATE {table} SET voter = :voter, prompt = :prompt "
        "WHERE arena = :arena AND number = :number"
    )
    for first in range(1, last + 1, _PAGE):
        rows = connection.execute(page, {"arena": arena, "first": first, "last": first + _PAGE - 1})
        changes = [
            {"arena": arena, "number": number, "id": key, **dict.fromkeys(_LIFTED), **named}
            for number, key, text in rows.all()
            if (named := _named_in(text, may_be_skipped=are_duels))
        ]
        if changes:
            connection.execute(change, changes)
            if are_duels:
                connection.execute(sa.text(_INHERIT), changes)


def _named_in(text: str, may_be_skipped: bool) -> dict[str, str]:
    try:
        parts = [json.loads(text)]
    except ValueError:  # damage in one row must not lock a user out of the others
        return {}
    if may_be_skipped and isinstance(parts[0], dict):
        of_duel_and_skip = parts[0].get("wakeduel:skipped")
        parts = of_duel_and_skip if isinstance(of_duel_and_skip, list) else parts
    return {
        name: str(value).replace("\0", "\ufffd")
        for part in parts
        if isinstance(part, dict)
        for name in _LIFTED
        if type(value := part.get(name)) in (str, int) and value != ""
    }
