"""Giving a chooser the votes that were stored since it last looked."""

from typing import TYPE_CHECKING

from wakeduel.arena.storage import queries
from wakeduel.arena.storage.arena_row import Head
from wakeduel.arena.storage.ledger import Ledger

if TYPE_CHECKING:
    from wakeduel.policies.chooser import Chooser

# More new votes than this are not fed in one by one while the arena is locked.
_MOST_FED = 256


def catch_up(chooser: "Chooser", ledger: Ledger, seen: Head) -> bool:
    """From `seen` to the start of this transaction. False if it takes a fresh chooser instead."""
    head, names = ledger.before, ledger.roster.names
    if not (seen.rankings or head.outgrows_counts()):
        for first, second, *record in queries.changed_pairs(
            ledger.connection, head.id, seen.version
        ):
            chooser.catch_up(names[first], names[second], record)
        return True
    if head.last_vote - seen.last_vote > _MOST_FED:
        return False
    new = queries.votes_between(ledger.connection, seen, head)
    if new is None or any(vote.times > 1 for vote in new):
        return False
    for vote in new:
        segment = vote.context().segment()
        if ranking := vote.named_ranking(names):
            chooser.add_ranking(ranking, segment)
        else:
            wins, losses, ties = (int(vote.outcome == x) for x in ("left", "right", "tie"))
            chooser.add(names[vote.left_item], names[vote.right_item], wins, losses, ties, segment)
    return True
