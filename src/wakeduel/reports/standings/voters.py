"""The audit of voters, as rows of text."""

from collections.abc import Sequence

from rich.table import Table
from rich.text import Text

from wakeduel.core.errors import counted
from wakeduel.core.names import named
from wakeduel.core.notes import as_flags
from wakeduel.reports.standings.table import plain_table
from wakeduel.standings.voters import Voter, without

HEADINGS = ("Voter", "Votes", "Left", "Agrees", "Flag")
_MOST_IN_FLAGS = 40


def cells(voter: Voter) -> tuple[str, ...]:
    shares = ("-" if x is None else f"{x:.0%}" for x in (voter.left_share, voter.agreement))
    return named(voter.voter, 40), f"{voter.votes:,}", *shares, voter.reason or ""


def shown(voters: Sequence[Voter], most: int | None) -> list[Voter]:
    """The flagged first, and then the most active."""
    return sorted(voters, key=lambda voter: not voter.flagged)[:most]


def terminal_table(voters: Sequence[Voter]) -> Table:
    table = plain_table(HEADINGS, text_columns={0, 4})
    for voter in voters:
        table.add_row(*map(Text, cells(voter)))
    return table


def footnotes(voters: Sequence[Voter]) -> list[str]:
    key = "Left and Agrees are shares of the votes that were no ties; Agrees is with the others."
    if not (flagged := [voter for voter in voters if voter.flagged]):
        return [key, f"None of the {counted(len(voters), 'voter')} is flagged."]
    votes = counted(sum(voter.votes for voter in flagged), "vote")
    whom = "them" if len(flagged) <= _MOST_IN_FLAGS else f"the {_MOST_IN_FLAGS} most active"
    return [
        key,
        f"Flagged: {len(flagged):,} of {counted(len(voters), 'voter')}, with {votes}. "
        f"They still count. To leave {whom} out, add:",
        as_flags(without([voter.voter for voter in flagged[:_MOST_IN_FLAGS]])),
    ]
