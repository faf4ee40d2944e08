"""Checking an arena's counts, and everything else that can be derived, against its votes."""

from collections import Counter

from sqlalchemy import ColumnElement, Connection, FromClause, and_, func, or_, select

from wakeduel.arena.context import ContextNames, is_sound
from wakeduel.arena.records import Verified
from wakeduel.arena.storage.arena_row import Head
from wakeduel.arena.storage.ledger import VoteRow
from wakeduel.arena.storage.schema import duels, items, pairs, votes
from wakeduel.core.errors import WakeduelError, quoted

_SHOWN = 10
_PAGE = 10_000


def _count(connection: Connection, source: FromClause, *conditions: ColumnElement[bool]) -> int:
    return connection.scalar(select(func.count()).select_from(source).where(*conditions)) or 0


def _broken_links(connection: Connection, head: Head, size: int) -> list[str]:
    problems = []
    for table, what, last in ((votes, "votes", head.last_vote), (duels, "duels", head.last_duel)):
        own = table.c.arena == head.id
        if (found := _count(connection, table, own)) != last:
            problems.append(f"{last:,} {what} were stored, but there are {found:,}.")
        sides = table.c.left_item, table.c.right_item
        if strays := _count(
            connection, table, own, or_(*(~side.between(0, size - 1) for side in sides))
        ):
            problems.append(f"{strays:,} {what} name an item that is missing.")
    answered = duels.outerjoin(votes, and_(votes.c.id == duels.c.id, votes.c.arena == head.id))
    differs = func.nullif(duels.c.outcome, "skip").is_distinct_from(votes.c.outcome)
    if apart := _count(connection, answered, duels.c.arena == head.id, differs):
        problems.append(f"{apart:,} duels disagree with their vote.")
    return problems


def _broken_context(connection: Connection, head: Head) -> list[str]:
    problems = []
    own, counts = votes.c.arena == head.id, votes.c.retracted_at.is_(None)
    is_named = func.coalesce(votes.c.voter, votes.c.prompt).is_not(None)
    if (named := _count(connection, votes, own, counts, is_named)) != head.named_votes:
        problems.append(
            f"{head.named_votes:,} votes should have a voter or a prompt, but {named:,} do."
        )
    for side, kept in (("left", head.left_wins), ("right", head.right_wins)):
        total = select(func.sum(votes.c.times)).where(own, counts, votes.c.outcome == side)
        if (won := connection.scalar(total) or 0) != kept:
            problems.append(f"The {side} side should have won {kept:,} votes, but won {won:,}.")
    version = votes.c.retracted_version
    misdated = or_(version > head.version, and_(counts, version.is_not(None)))
    if wrong := _count(connection, votes, own, misdated):
        problems.append(f"{wrong:,} votes have a retraction that was never made.")
    try:
        names = ContextNames.decode(head.context_names)
    except (ValueError, AttributeError, TypeError):
        return [*problems, "The names of the labels and features are unreadable."]
    for table, what, last in ((votes, "votes", head.last_vote), (duels, "duels", head.last_duel)):
        columns, unsound = (table.c.labels, table.c.features), 0
        query = select(*columns).where(
            table.c.arena == head.id, func.coalesce(*columns).is_not(None)
        )
        for first in range(1, last + 1, _PAGE):
            page = connection.execute(query.where(table.c.number.between(first, first + _PAGE - 1)))
            unsound += sum(not is_sound(labels, features, names) for labels, features in page)
        if unsound:
            problems.append(f"{unsound:,} {what} have unreadable or unknown labels or features.")
    return problems


def verify(connection: Connection, head: Head) -> Verified:
    problems = []
    if connection.dialect.name == "sqlite":
        findings = connection.exec_driver_sql(f"PRAGMA integrity_check({_SHOWN})").scalars()
        problems += [f"SQLite reports: {finding}." for finding in findings if finding != "ok"]
    listed = select(items.c.number, items.c.name).where(items.c.arena == head.id)
    names = dict(connection.execute(listed).all())
    if set(names) != set(range(len(names))):
        problems.append("Some items are missing.")
    problems += _broken_links(connection, head, len(names))
    problems += _broken_context(connection, head)

    recounted: Counter[tuple[int, int, int]] = Counter()
    retracted = 0
    kinds = votes.c.left_item, votes.c.right_item, votes.c.outcome, votes.c.retracted_at.is_(None)
    totals = select(*kinds, func.sum(votes.c.times)).where(votes.c.arena == head.id)
    for left, right, outcome, counts, total in connection.execute(totals.group_by(*kinds)):
        if counts:
            first, second, column, times = VoteRow("", left, right, outcome, int(total), 0).effect()
            recounted[first, second, column] += times
        else:
            retracted += int(total)
    stored = Counter(
        {
            (row.first_item, row.second_item, column): times
            for row in connection.execute(select(pairs).where(pairs.c.arena == head.id))
            for column, times in enumerate((row.wins, row.losses, row.ties))
        }
    )
    for pair in sorted({key[:2] for key in {*stored, *recounted} if stored[key] != recounted[key]}):
        have, due = ("-".join(str(c[*pair, k]) for k in range(3)) for c in (stored, recounted))
        problems.append(
            f"{' against '.join(quoted(names.get(number, '?')) for number in pair)}: "
            f"wins, losses and ties are stored as {have}, but the votes give {due}."
        )

    if problems:
        more = [f"… and {len(problems) - _SHOWN:,} more."] if problems[_SHOWN:] else []
        raise WakeduelError(
            "\n  ".join(["The arena is damaged:", *problems[:_SHOWN], *more])
            + "\nRestore a backup, or export the votes and import them into a new store."
        )
    still_open = _count(connection, duels, duels.c.arena == head.id, duels.c.outcome.is_(None))
    return Verified(recounted.total(), retracted, len(names), still_open)
