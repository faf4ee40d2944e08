"""What one voter has had so far, and so which prompt and items are due."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from itertools import combinations
from typing import NamedTuple

from wakeduel import Arena, Duel
from wakeduel.files.catalog import NO_PROMPT, Catalog


class Turn(NamedTuple):
    prompt: str
    available: list[str]
    size: int
    #: The pairs that the voter has had more often than others.
    avoid: list[frozenset[str]]


class Past:
    """Read from the store at each request, so it is the same in any worker, after any restart."""

    def __init__(self, arena: Arena, voter: str) -> None:
        prefix = request_prefix(voter)
        #: By the voter's own request ids, oldest first.
        self.duels: Mapping[str, Duel] = {
            request.removeprefix(prefix): duel for request, duel in arena.requested(prefix).items()
        }
        self._standing = [
            duel for duel in self.duels.values() if second_try(duel.id) not in self.duels
        ]

    @property
    def votes(self) -> int:
        """Without skips, and the votes that the voter took back."""
        return sum(duel.outcome not in (None, "skip") for duel in self._standing)

    def earlier(self, duel: Duel) -> list[Duel]:
        """The voter's duels before this one that had its prompt and its items."""
        same = [other for other in self.duels.values() if _subject(other) == _subject(duel)]
        return same[: [other.id for other in same].index(duel.id)]

    def next_turn(self, catalog: Catalog, active: Collection[str], most: int) -> Turn | None:
        """A prompt with a set of items that is new to the voter, or else that they had least."""
        had: defaultdict[str, Counter[frozenset[str]]] = defaultdict(Counter)
        for prompt, items in map(_subject, self._standing):
            had[prompt][items] += 1
        prompts = random.sample(catalog.prompts, len(catalog.prompts))
        prompts.sort(key=lambda prompt: had[prompt].total() if prompt in had else 0)
        turn, fewest = None, math.inf
        for prompt in prompts:
            available = {name for name in active if catalog.offers(name, prompt)}
            if len(available) < 2:
                continue
            size = min(most, len(available))
            times = {x: n for x, n in had[prompt].items() if len(x) == size and x <= available}
            least = min(times.values()) if len(times) == math.comb(len(available), size) else 0
            if least < fewest:
                avoid = [items for items, count in times.items() if count > least]
                turn, fewest = Turn(prompt, sorted(available), size, avoid), least
            if least == 0:
                break
        return _narrowed(turn) if turn and turn.size > 2 else turn


def _narrowed(turn: Turn) -> Turn:
    """With as many items as hold none of the sets to avoid, since `ask` avoids only pairs."""
    names, avoid = random.sample(turn.available, len(turn.available)), set(turn.avoid)
    kept = next(x for x in map(set, combinations(names, turn.size)) if x not in avoid)
    involved = set[str]().union(*avoid)
    for name in names:
        if name not in involved or not any(x - {name} <= kept for x in avoid if name in x):
            kept.add(name)
    return turn._replace(available=sorted(kept), avoid=[])


def request_prefix(voter: str) -> str:
    return f"blind:{voter}:"


def second_try(duel_id: str) -> str:
    """The request id under which a duel comes back, once its vote is undone."""
    return f"undo-{duel_id}"


def _subject(duel: Duel) -> tuple[str, frozenset[str]]:
    return duel.prompt or NO_PROMPT, frozenset(duel.items)
