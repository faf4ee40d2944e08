"""Reading an arena's duels, votes and counts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, and_, bindparam, func, or_, select

from wakeduel.arena.records import Duel, Receipt, Vote
from wakeduel.arena.storage.arena_row import Head
from wakeduel.arena.storage.rows import DuelRow, Names, VoteRow
from wakeduel.arena.storage.schema import duels, items, of_arena, pairs, votes
from wakeduel.arena.storage.store import Store
from wakeduel.arena.values import decode_metadata, decode_time, split_metadata
from wakeduel.core.counts import Counts
from wakeduel.core.details import is_short_text
from wakeduel.core.errors import NotFoundError, WakeduelError, quoted
from wakeduel.core.values import spelt

_DUELS = select(*(duels.c[name] for name in DuelRow._fields)).where(
    of_arena(duels, bindparam("arena"))
)
_DUEL = _DUELS.where(duels.c.id == bindparam("id"))
_NAMED_DUEL = _DUEL.add_columns(
    *(
        select(items.c.name)
        .where(items.c.arena == duels.c.arena, items.c.number == side)
        .scalar_subquery()
        for side in (duels.c.left_item, duels.c.right_item)
    )
)
_SOME_NAMES = select(items.c.number, items.c.name).where(
    items.c.arena == bindparam("arena"), items.c.number.in_(bindparam("numbers", expanding=True))
)
_REQUESTED = _DUELS.where(duels.c.request_id == bindparam("id"))
_REQUESTED_BETWEEN = _DUELS.where(
    duels.c.request_id >= bindparam("low"), duels.c.request_id < bindparam("high")
).order_by(duels.c.number)
_SOME_DUELS = _DUELS.where(duels.c.id.in_(bindparam("ids", expanding=True)))

_VOTES = select(*(votes.c[name] for name in VoteRow._fields))
_OWN_VOTE = of_arena(votes, bindparam("arena"))
_VOTE = _VOTES.where(_OWN_VOTE, votes.c.id == bindparam("id"))
_SOME_VOTES = _VOTES.where(_OWN_VOTE, votes.c.id.in_(bindparam("ids", expanding=True)))
_ALL_VOTES = _VOTES.where(votes.c.arena == bindparam("arena"))
_VOTERS = select(votes.c.voter).where(votes.c.arena == bindparam("arena")).distinct()
_VOTES_BY = _ALL_VOTES.where(votes.c.voter.in_(bindparam("voters", expanding=True)))
_COUNTING_ON = _ALL_VOTES.where(
    or_(
        votes.c.left_item == bindparam("item"),
        votes.c.right_item == bindparam("item"),
        votes.c.ranking.is_not(None),
    ),
    votes.c.retracted_at.is_(None),
    votes.c.time.is_(None) | (votes.c.time < bindparam("before")),
)
_IN_RANGE = votes.c.number.between(bindparam("first"), bindparam("last"))
_ONE_VOTE = select(votes.c.number).where(votes.c.arena == bindparam("arena")).limit(1)

_HISTORY = _VOTES.add_columns(votes.c.number, duels.c.asked_at, duels.c.metadata).outerjoin_from(
    votes, duels, and_(duels.c.id == votes.c.id, of_arena(duels, votes.c.arena))
)
_ENTRY = _HISTORY.where(_OWN_VOTE, votes.c.id == bindparam("id"))
_PAGE = _HISTORY.where(votes.c.arena == bindparam("arena"), _IN_RANGE).order_by(votes.c.number)

_PAIRS = select(
    pairs.c.first_item, pairs.c.second_item, pairs.c.wins, pairs.c.losses, pairs.c.ties
).where(pairs.c.arena == bindparam("arena"))
_CHANGED_PAIRS = (
    _PAIRS.where(pairs.c.version > bindparam("seen"))
    .order_by(pairs.c.version)  # so that the index is used, whatever the statistics say
    .limit(bindparam("most"))
)


def find_duel(connection: Connection, arena: int, duel_id: str) -> DuelRow | None:
    row = connection.execute(_DUEL, {"arena": arena, "id": duel_id}).first()
    return None if row is None else DuelRow(*row)


def find_requested(connection: Connection, arena: int, request_id: str) -> DuelRow | None:
    row = connection.execute(_REQUESTED, {"arena": arena, "id": request_id}).first()
    return None if row is None else DuelRow(*row)


def all_requested(connection: Connection, arena: int, prefix: str) -> list[DuelRow]:
    """As a range, which the index of request ids serves."""
    between = {"arena": arena, "low": prefix, "high": prefix + chr(0x10FFFF)}
    return [DuelRow(*row) for row in connection.execute(_REQUESTED_BETWEEN, between)]


def find_vote(connection: Connection, arena: int, vote_id: str) -> VoteRow | None:
    row = connection.execute(_VOTE, {"arena": arena, "id": vote_id}).first()
    return None if row is None else VoteRow(*row)


def find_duels(connection: Connection, arena: int, ids: Sequence[str]) -> dict[str, DuelRow]:
    rows = connection.execute(_SOME_DUELS, {"arena": arena, "ids": ids}).all()
    return {row[0]: DuelRow(*row) for row in rows}


def find_votes(connection: Connection, arena: int, ids: Sequence[str]) -> dict[str, VoteRow]:
    rows = connection.execute(_SOME_VOTES, {"arena": arena, "ids": ids}).all()
    return {row[0]: VoteRow(*row) for row in rows}


def votes_by(connection: Connection, arena: int, voter: str) -> list[VoteRow]:
    """In whichever form the voter's name was stored."""
    stored, wanted = connection.scalars(_VOTERS, {"arena": arena}), spelt(voter)
    forms = [name for name in stored if name and spelt(name) == wanted]
    rows = connection.execute(_VOTES_BY, {"arena": arena, "voters": forms}).all()
    return [VoteRow(*row) for row in rows]


def votes_on(connection: Connection, arena: int, item: int, before: int) -> list[VoteRow]:
    """Those that count. One with no time is earlier than any."""
    rows = connection.execute(_COUNTING_ON, {"arena": arena, "item": item, "before": before}).all()
    return [vote for row in rows if item in (vote := VoteRow(*row)).entrants()[0]]


def holds_any(connection: Connection, head: Head, column: str) -> bool:
    """Whether any vote has a value there, retracted ones too."""
    every = {"arena": head.id, "first": 1, "last": head.last_vote}
    one = _ONE_VOTE.where(_IN_RANGE, votes.c[column].is_not(None))
    return connection.execute(one, every).first() is not None


def unknown(what: str, wanted: object) -> NotFoundError:
    return NotFoundError(
        f"There is no {what} with the id {quoted(wanted)}. Check the id, and the arena's name."
    )


def possible_id(what: str, wanted: object) -> str:
    """An id to look up. One that could never have been stored is simply unknown."""
    if isinstance(wanted, Duel | Receipt | Vote):
        raise WakeduelError(f"Give the {what}'s id, as in {what}.id, not the whole {what}.")
    if not is_short_text(wanted):
        raise unknown(what, wanted)
    return str(wanted)


def named_duel(connection: Connection, arena: int, duel_id: str) -> Duel:
    """For a reader that has no roster."""
    row = connection.execute(_NAMED_DUEL, {"arena": arena, "id": duel_id}).first()
    if row is None:
        raise unknown("duel", duel_id)
    duel = DuelRow(*row[:-2])
    names = {duel.left_item: row[-2], duel.right_item: row[-1]}
    if more := duel.items()[2:]:
        names.update(connection.execute(_SOME_NAMES, {"arena": arena, "numbers": more}).all())
    return as_duel(duel, names)


def skipped_duels(connection: Connection, arena: int, names: Sequence[str]) -> list[Duel]:
    rows = connection.execute(_DUELS.where(duels.c.outcome == "skip"), {"arena": arena})
    return [as_duel(DuelRow(*row), names) for row in rows]


def as_duel(row: DuelRow, names: Names, warnings: tuple[str, ...] = ()) -> Duel:
    shown = tuple(names[item] for item in row.items())
    metadata, of_skip = split_metadata(row.metadata)
    told = decode_time(row.asked_at), metadata, row.outcome, of_skip, warnings
    context = row.context().decoded()
    return Duel(row.id, shown[0], shown[1], *told, **context, items=shown, places=row.told_places())


def _as_vote(row: Row[*tuple[Any, ...]], names: Sequence[str]) -> Vote:
    *stored, number, asked_at, duel_metadata = row
    vote = VoteRow(*stored)
    ranking = vote.named_ranking(names)
    return Vote(
        number,
        vote.id,
        names[vote.left_item],
        names[vote.right_item],
        vote.outcome,
        vote.times,
        decode_time(vote.voted_at),
        decode_metadata(vote.metadata),
        None if asked_at is None else decode_time(asked_at),
        split_metadata(duel_metadata)[0],
        None if vote.retracted_at is None else decode_time(vote.retracted_at),
        vote.retraction_reason,
        None if vote.time is None else decode_time(vote.time),
        **vote.context().decoded(),
        **(ranking._asdict() if ranking else {}),
        weight=vote.weight or 1.0,
    )


def history_entry(connection: Connection, arena: int, names: Sequence[str], vote_id: str) -> Vote:
    return _as_vote(connection.execute(_ENTRY, {"arena": arena, "id": vote_id}).one(), names)


def history_page(
    connection: Connection, arena: int, names: Sequence[str], first: int, last: int
) -> list[Vote]:
    rows = connection.execute(_PAGE, {"arena": arena, "first": first, "last": last}).all()
    return [_as_vote(row, names) for row in rows]


def changed_pairs(
    connection: Connection, arena: int, seen: int, most: int
) -> Sequence[Sequence[int]] | None:
    """First, second, wins, losses and ties of each pair that changed after version `seen`.

    None if there are more than `most`.
    """
    since = {"arena": arena, "seen": seen, "most": most + 1}
    rows = connection.execute(_CHANGED_PAIRS, since).all()
    return None if len(rows) > most else sorted(map(tuple, rows))


def count_votes(connection: Connection, head: Head) -> int:
    total = select(func.sum(pairs.c.wins + pairs.c.losses + pairs.c.ties))
    return int(connection.scalar(total.where(pairs.c.arena == head.id)) or 0) - head.surplus


def read_counts(connection: Connection, head: Head, names: Sequence[str]) -> Counts:
    pages = connection.execute(_PAIRS, {"arena": head.id}).partitions(10_000)
    cells = np.fromiter(chain.from_iterable(chain.from_iterable(pages)), np.int64)
    return replace(Counts.from_pairs(names, *cells.reshape(-1, 5).T), surplus=head.surplus)


def counts_since(
    connection: Connection, head: Head, names: Sequence[str], old: Counts, seen: int
) -> Counts:
    """As `read_counts`, but reads only what has changed since `old`, of version `seen`."""
    changed = changed_pairs(connection, head.id, seen, len(old.first) // 2)
    if changed is None:
        return read_counts(connection, head, names)
    new, size = np.array(changed, np.int64).reshape(-1, 5).T, len(names)
    keys, new_keys = old.first * size + old.second, new[0] * size + new[1]
    starts, ends = np.searchsorted(keys, new_keys), np.searchsorted(keys, new_keys, "right")
    outdated, voted = starts[ends > starts], new[2:].any(axis=0)
    places = (starts - np.searchsorted(outdated, starts))[voted]
    columns = (
        np.insert(np.delete(column, outdated), places, cells[voted])
        for column, cells in zip(
            (old.first, old.second, old.wins, old.losses, old.ties), new, strict=True
        )
    )
    return Counts(tuple(names), *columns, surplus=head.surplus)


_PAGE_SIZE = 500


def history(
    store: Store,
    head: Head,
    names: Sequence[str],
    last: int | None,
    progress: Callable[[float], None] | None,
) -> Iterator[Vote]:
    """Votes never move, so no transaction has to stay open while the caller works."""
    start = 1 if last is None else max(head.last_vote - last + 1, 1)
    for first in range(start, head.last_vote + 1, _PAGE_SIZE):
        end = min(first + _PAGE_SIZE - 1, head.last_vote)
        with store.reading(latest=False) as connection:
            page = history_page(connection, head.id, names, first, end)
        yield from page
        if progress:
            progress(end / head.last_vote)
