"""`wakeduel.rank`: a leaderboard from a file, a frame, a list of votes or a store."""

import os
import re
from dataclasses import replace
from typing import Any

from wakeduel.core.errors import WakeduelError
from wakeduel.files.databases import is_database
from wakeduel.files.reading import Reading, flag
from wakeduel.files.votes import read_votes
from wakeduel.standings.leaderboard import Leaderboard, from_counts


def rank(
    source: Any, *, anchor: str | None = None, arena: str | None = None, **reading: Any
) -> Leaderboard:
    """Rate the items in a file of votes, a Polars or pandas frame, or (left, right, outcome)s.

    Ratings are Bradley-Terry on the Elo scale, with a mean of 1000, or with `anchor` at 1000.
    A store's path or URL ranks its only arena, or else the one that `arena` names.
    Other keywords say how to read the source where it cannot tell, such as its columns' names.

    >>> rank([("a", "b", "left"), ("b", "a", "tie")]).rows[0].item
    'a'
    """
    choices = Reading.from_keywords(**reading)
    if _is_store(source):
        if given := [name for name, value in reading.items() if value is not None]:
            raise WakeduelError(f"{flag(given[0])} is for a file of votes. A store needs none.")
        return _rank_store(source, arena, anchor)
    if arena is not None:
        raise WakeduelError("--arena is for a store, and this source is none. Leave it out.")
    log = read_votes(source, choices)
    return replace(from_counts(log.counts(), anchor=anchor), notes=log.notes)


def _is_store(source: object) -> bool:
    if isinstance(source, str) and re.match(r"(postgres|sqlite)[\w+]*://", source):
        return True
    return isinstance(source, str | os.PathLike) and is_database(source)


def _rank_store(location: Any, name: str | None, anchor: str | None) -> Leaderboard:
    from wakeduel.arena.arena import Arena
    from wakeduel.arena.storage.store import Store

    with Store(location, create=False) as store:
        if name is None:
            names = store.arenas()
            if len(names) > 1 and "default" not in names:
                raise WakeduelError(
                    f"{store.location} holds several arenas. Give one of: "
                    + ", ".join(f"--arena {other}" for other in names[:10])
                )
            name = names[0] if len(names) == 1 else "default"
        board = Arena(store, name=name, create=False).leaderboard(anchor=anchor)
        return replace(board, notes=(f"Read the arena '{name}' in {store.location}.",))
