"""Who is best among the available items, and how sure that is."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import breadth_first_order, connected_components

from wakeduel.core.blas_threads import blas_threads_for
from wakeduel.core.counts import Counts, Ints
from wakeduel.core.names import check_available, listed, named, percent
from wakeduel.models.evidence import proven_pairs
from wakeduel.models.graph import group_labels, in_name_order, item_votes
from wakeduel.models.pooled.favourite import find_favourite

State = Literal["no-data", "open", "likely", "proven", "cycle"]
LIKELY = 0.95


@dataclass(frozen=True)
class Best:
    """The answer to "who is best now?". `str()` gives it as one sentence."""

    #: None where there are several items, and no vote on any of them.
    item: str | None
    #: Under the pooled model, that `item` beats every other available item.
    probability: float
    #: The available items that none is proven to beat, the most promising first.
    contenders: list[str]
    state: State
    #: The duel that does most to settle the question; None once there is nothing to settle.
    next_pair: tuple[str, str] | None = None
    #: In the state "cycle": items each proven to beat the next, and the last the first.
    cycle: tuple[str, ...] = ()
    # For the sentence alone: how many items were judged, if not all; and whether a chain of
    # votes joins the next pair.
    _among: int | None = field(default=None, repr=False, compare=False)
    _linked: bool = field(default=True, repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        return {
            "item": self.item,
            "probability": self.probability,
            "contenders": list(self.contenders),
            "state": self.state,
            "next_pair": list(self.next_pair) if self.next_pair else None,
            "cycle": list(self.cycle),
        }

    def __str__(self) -> str:
        if self.next_pair is None:
            return f"{self._verdict()}."
        return f"{self._verdict()}; compare {' with '.join(map(named, self.next_pair))} next."

    def _verdict(self) -> str:
        if self.item is None:
            return "There is no data yet on the available items"
        item, chance = named(self.item), percent(self.probability)
        best = f"the best of the {self._among:,} available" if self._among else "the best"
        match self.state:
            case "no-data":
                return f"There is no data yet on {item}, the only available item"
            case "proven" if self._among == 1:
                return f"{item} is the only available item"
            case "proven":
                return f"{item} is proven {best}: it beats every rival head to head"
            case "cycle":
                return f"No item is {best}: {listed(self.cycle, 8)} beat each other in a cycle"
            case "likely":
                doubt = "that is not proven" if self._linked else "no votes link it to some rivals"
                return f"{item} is likely {best} ({chance}), but {doubt}"
        return f"The race is open: {item} leads, and its chance to be {best} is {chance}"


def find_best(counts: Counts, available: Iterable[str] | None = None) -> Best:
    """Judge the available items, by default all. A name that `counts` lacks has no votes."""
    names = sorted(counts.items if available is None else check_available(available))
    answer = _judge(counts, names)
    everyone = len(names) > 1 and set(names).issuperset(counts.items)
    return answer if everyone else replace(answer, _among=len(names))


def _judge(counts: Counts, names: list[str]) -> Best:
    known = len(counts.items)
    counts = in_name_order(counts, names)
    place = {name: index for index, name in enumerate(counts.items)}
    indices = np.array([place[name] for name in names], np.int64)
    has_votes = item_votes(counts)[indices] > 0
    if len(names) == 1:
        return Best(names[0], 1.0, names, "proven" if has_votes[0] else "no-data")
    if not has_votes.any():
        return Best(None, 0.0, names, "no-data", (names[0], names[1]) if names else None)

    beats = _proven_among(counts, known, indices)
    unbeaten: NDArray[np.bool_] = beats.sum(axis=0) == 0
    candidates = unbeaten if unbeaten.any() else _in_top_cycles(beats)
    if (candidates & has_votes).any():  # an item that nobody has tried is no answer
        candidates = candidates & has_votes

    from wakeduel.models.pooled.fitting import posterior

    with blas_threads_for(len(counts.items)):
        favourite = find_favourite(posterior(counts).among(indices), candidates)
    leader, probability = favourite.item, favourite.probability
    if not unbeaten.any():
        cycle = tuple(names[index] for index in _cycle_through(beats, leader))
        return Best(names[leader], probability, [], "cycle", cycle=cycle)

    others = [index for index in favourite.order.tolist() if unbeaten[index] and index != leader]
    contenders = [names[index] for index in (leader, *others)]
    rivals = ~beats[leader]
    rivals[leader] = False
    if not rivals.any():
        return Best(names[leader], probability, contenders, "proven")

    state: State = "likely" if probability >= LIKELY else "open"
    groups = group_labels(counts)[indices]
    strangers = groups != groups[leader]
    if state == "likely" and strangers.any():
        rivals = strangers  # only the prior speaks against them, so the doubt lies there
    rival = np.flatnonzero(rivals)[favourite.leads[rivals].argmin()]
    pair = names[leader], names[rival]
    return Best(names[leader], probability, contenders, state, pair, _linked=not strangers[rival])


def _proven_among(counts: Counts, known: int, indices: Ints) -> NDArray[np.bool_]:
    """Whether row is proven to beat column. Absent items count too: they may be back next look."""
    beats = np.zeros((len(counts.items), len(counts.items)), np.bool_)
    beats[proven_pairs(counts, known)] = True
    return beats[indices][:, indices]


def _in_top_cycles(beats: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The items in cycles that no item from outside is proven to beat."""
    _, cycles = connected_components(beats, connection="strong")
    winners, losers = (cycles[side] for side in np.nonzero(beats))
    return ~np.isin(cycles, losers[winners != losers])


def _cycle_through(beats: NDArray[np.bool_], start: int) -> list[int]:
    """A shortest chain of proven wins that leads from `start` back to it."""
    reached, beaten_by = breadth_first_order(beats, start)
    chain = [int(reached[beats[reached, start]][0])]
    while chain[-1] != start:
        chain.append(int(beaten_by[chain[-1]]))
    return chain[::-1]
