"""The readings to offer where a source is unclear. Each is tried before it is offered."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import combinations, islice

from wakeduel.core.errors import WakeduelError
from wakeduel.core.names import named
from wakeduel.core.notes import Note, Options
from wakeduel.core.rankings import Ranking
from wakeduel.core.votes import VoteLog
from wakeduel.files.faults import Choices, UnclearError
from wakeduel.files.reading import Reading

_MOST_OFFERS, _MOST_TRIALS, _MOST_QUESTIONS = 3, 40, 4
_Trial = tuple[Options, VoteLog]


def with_offers(
    error: UnclearError, reading: Reading, read: Callable[[Reading], VoteLog]
) -> WakeduelError:
    trials = iter(range(_MOST_TRIALS))
    tried = {reading}

    def working(choices: Iterable[Choices], base: Reading, depth: int) -> Iterator[_Trial]:
        for choice, _ in zip(choices, trials, strict=False):
            try:
                sides = {"left": None, "right": None} if "loser" in choice else {}
                if (trial := replace(base, **sides, **choice)) not in tried:
                    tried.add(trial)
                    if (log := read(trial)).items:
                        yield trial.given(), log
            except UnclearError as further:
                if depth < _MOST_QUESTIONS:
                    yield from working(further.choices, trial, depth + 1)
            except WakeduelError:
                continue

    found = list(islice(working(error.choices, reading, 1), _MOST_OFFERS))
    telling = {_first_difference(x, y) for (_, x), (_, y) in combinations(found, 2)}
    offers = [_offer(options, log, sorted(telling - {0})) for options, log in found]
    template = "{problem}" + " Give the line that is right:\n  {offers:|\n  }" * bool(offers)
    fields = {**error.fields, "problem": error.message, "offers": offers}
    return WakeduelError(Note(error.code, template, **fields))


def _offer(options: Options, log: VoteLog, telling: list[int]) -> Note:
    """With its first vote, and those on which the offers first differ."""
    later = "".join(f"; vote {at + 1:,}: {_vote(log, at)}" for at in telling)
    template = "{options}  # first vote: {vote}{later}"
    return Note("offer", template, options=options, vote=_vote(log, 0), later=later)


def _first_difference(one: VoteLog, other: VoteLog) -> int:
    """0 if there is none."""
    votes = range(max(len(one.left), len(other.left)))
    return next((at for at in votes if _vote(one, at) != _vote(other, at)), 0)


def _vote(log: VoteLog, at: int) -> str:
    if at >= len(log.left):
        return "none"
    pair = log.items[log.left[at]], log.items[log.right[at]]
    ranks = [(0, 1), (1, 0), (0, 0)][log.outcome[at]]
    ranking = (log.rankings and log.rankings.at(at, log.items)) or Ranking.of(pair, ranks)
    vote = named(str(ranking), 80)
    if log.times is not None:
        vote += f", {log.times[at]:,} times"
    if log.weight is not None:
        vote += f", with weight {log.weight[at]:g}"
    return vote
