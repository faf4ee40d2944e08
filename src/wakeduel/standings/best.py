"""Who is best among the available items, how sure that is, and whether it is safe to stop."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import breadth_first_order, connected_components

from wakeduel.core.blas_threads import blas_threads_for
from wakeduel.core.counts import Counts, Ints
from wakeduel.core.errors import counted
from wakeduel.core.names import check_available, listed, named, percent
from wakeduel.models.decision import check_within
from wakeduel.models.evidence import proven_pairs
from wakeduel.models.graph import group_labels, in_name_order, item_votes
from wakeduel.models.pooled.favourite import find_favourite
from wakeduel.standings.race import Race
from wakeduel.standings.support import Support

State = Literal["no-data", "open", "likely", "proven", "cycle"]
LIKELY = 0.95
# A lead of fewer standard deviations may well be none, and a tie takes for ever to decide.
_CLEAR_LEAD = 1.0


@dataclass(frozen=True)
class Best:
    """The answer to "who is best now, and can I stop?". `str()` gives it in words."""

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
    #: Whether it is safe to stop, however often one has looked.
    decided: bool = False
    #: The items that stand in the way of a decision, the closest first.
    rivals: list[str] = field(default_factory=list)
    #: Roughly how many more well-placed votes a decision may take; None where nobody can tell.
    votes_needed: int | None = None
    #: How far short of half the points against the best a decided item may fall.
    within: float = 0.0
    # For the words alone: how many items were judged, if not all; whether a chain of votes joins
    # the next pair; whether votes count by the cluster; and whether every item is ruled out.
    _among: int | None = field(default=None, repr=False, compare=False)
    _linked: bool = field(default=True, repr=False, compare=False)
    _clustered: bool = field(default=False, repr=False, compare=False)
    _all_lose: bool = field(default=False, repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        return {
            "item": self.item,
            "probability": self.probability,
            "contenders": list(self.contenders),
            "state": self.state,
            "next_pair": list(self.next_pair) if self.next_pair else None,
            "cycle": list(self.cycle),
            "decided": self.decided,
            "rivals": list(self.rivals),
            "votes_needed": self.votes_needed,
            "within": self.within,
        }

    def __str__(self) -> str:
        return " ".join(filter(None, in_words(self)))

    def _verdict(self) -> str:
        if self.item is None:
            return "There is no data yet on the available items"
        item, chance = named(self.item), percent(self.probability)
        best = f"the best of the {self._among:,} available" if self._among else "the best"
        match self.state:
            case "no-data":
                return f"There is no data yet on {item}, the only available item"
            case _ if self._among == 1:
                return f"{item} is the only available item, so there is nothing to decide"
            case "proven":
                return f"{item} is proven {best}: it beats every rival head to head"
            case "cycle":
                return f"No item is {best}: {listed(self.cycle, 8)} beat each other in a cycle"
            case _ if self.decided:
                margin = f", or within {self.within:g} of it" if self.within else ""
                return f"It is safe to stop: {item} is {best}{margin}"
            case "likely":
                unlinked = "" if self._linked else ": no votes link it to some rivals"
                return (
                    f"{item} is likely {best} ({chance}), but that is no reason to stop{unlinked}"
                )
        return f"The race is open: {item} leads, and its chance to be {best} is {chance}"

    def _outlook(self) -> list[str]:
        if self._all_lose:
            return ["Every item seems to lose to another, so there may be no best"]
        if self.votes_needed is None:
            remedy = "raise --within" if self.within else "give --within 0.05"
            outlook = ["It is too close to say how many more votes it may take"]
            outlook.append(f"To accept a near tie, {remedy}")
        else:
            outlook = [f"It may take about {counted(self.votes_needed, 'more vote')}"]
        if self._clustered:
            outlook.insert(1, "They must come from new voters or prompts")
        return outlook


class Words(NamedTuple):
    """The parts of `str(best)`. The last two are empty where there is nothing to settle."""

    verdict: str
    outlook: str = ""
    step: str = ""


def in_words(best: Best) -> Words:
    verdict = f"{best._verdict()}."
    if not best.next_pair or best.decided:
        return Words(verdict)
    outlook = [f"Still in the way: {listed(best.rivals)}", *best._outlook()] if best.item else []
    step = f"Compare {' with '.join(map(named, best.next_pair))} next."
    return Words(verdict, " ".join(f"{sentence}." for sentence in outlook), step)


def find_best(
    counts: Counts,
    available: Iterable[str] | None = None,
    within: float = 0.0,
    support: Support | None = None,
) -> Best:
    """Judge the available items, by default all. A name that `counts` lacks has no votes."""
    within = check_within(within)
    names = sorted(counts.items if available is None else check_available(available))
    everyone = len(names) > 1 and set(names).issuperset(counts.items)
    return replace(
        _judge(counts, names, within, support),
        within=within,
        _among=None if everyone else len(names),
        _clustered=support is not None and support.clustered,
    )


def start_race(
    counts: Counts, names: list[str], within: float, support: Support | None
) -> tuple[Race, NDArray[np.bool_]]:
    """The bets among these sorted names, and whether row is proven to beat column."""
    trials = in_name_order(support.trials if support else counts, names)
    place = {name: index for index, name in enumerate(names)}
    moved = np.array([place.get(name, -1) for name in trials.items], np.int64)
    # Absent items raise the bar of a proof too: they may be back at the next look.
    winners, losers = (moved[side] for side in proven_pairs(trials))
    present = (winners >= 0) & (losers >= 0)
    beats = np.zeros((len(names), len(names)), np.bool_)
    beats[winners[present], losers[present]] = True

    first, second = moved[trials.first], moved[trials.second]
    present = (first >= 0) & (second >= 0)
    columns = (first, second, trials.wins, trials.losses, trials.ties)
    among = Counts(tuple(names), *(column[present] for column in columns))
    return Race(among, within, beats, support.records(names) if support else None), beats


def _judge(counts: Counts, names: list[str], within: float, support: Support | None) -> Best:
    belief = in_name_order(support.belief if support else counts, names)
    place = {name: index for index, name in enumerate(belief.items)}
    indices = np.array([place[name] for name in names], np.int64)
    has_votes = item_votes(belief)[indices] > 0
    if len(names) == 1:
        return Best(names[0], float(has_votes[0]), names, "open" if has_votes[0] else "no-data")
    if not has_votes.any():
        pair = (names[0], names[1]) if names else None
        return Best(None, 0.0, names, "no-data", pair, rivals=list(names))

    race, beats = start_race(counts, names, within, support)
    unbeaten: NDArray[np.bool_] = beats.sum(axis=0) == 0
    candidates = unbeaten if unbeaten.any() else _in_top_cycles(beats)
    for preferred in (has_votes, ~race.ruled_out):  # an item that nobody has tried is no answer
        if (candidates & preferred).any():
            candidates = candidates & preferred

    from wakeduel.models.pooled.fitting import posterior

    with blas_threads_for(len(belief.items)):
        block = posterior(belief).among(indices)
        favourite = find_favourite(block, candidates)
    leader, probability = favourite.item, favourite.probability
    closest = np.argsort(favourite.leads, kind="stable")[:-1]
    unproven: Ints = closest[~beats[leader, closest]]
    rivals = unproven if race.ruled_out[leader] else closest[race.rivals(leader)[closest]]
    rival_names = [names[index] for index in rivals]
    if not unbeaten.any():
        cycle = tuple(names[index] for index in _cycle_through(beats, leader))
        return Best(names[leader], probability, [], "cycle", cycle=cycle, rivals=rival_names)

    others = [index for index in favourite.order.tolist() if unbeaten[index] and index != leader]
    contenders = [names[index] for index in (leader, *others)]
    if not len(unproven):
        return Best(names[leader], probability, contenders, "proven", decided=True, votes_needed=0)

    state: State = "likely" if probability >= LIKELY else "open"
    groups = group_labels(belief)[indices]
    doubted = rivals if len(rivals) else unproven
    strangers = doubted[groups[doubted] != groups[leader]]
    # Only the prior speaks against strangers, so the doubt lies there.
    rival = strangers[0] if state == "likely" and len(strangers) else doubted[0]
    foreseeable = within > 0 or bool((favourite.leads[rivals] >= _CLEAR_LEAD).all())
    foreseeable &= not race.ruled_out[leader]
    return Best(
        names[leader],
        probability,
        contenders,
        state,
        next_pair=(names[leader], names[rival]),
        decided=not len(rivals),
        rivals=rival_names,
        votes_needed=race.votes_needed(leader, rivals, block.logit) if foreseeable else None,
        _linked=groups[rival] == groups[leader],
        _all_lose=bool(race.ruled_out.all()),
    )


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
