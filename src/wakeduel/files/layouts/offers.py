"""The readings to offer where a source is unclear. Each is tried before it is offered."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice

from wakeduel.core.errors import WakeduelError
from wakeduel.core.names import named
from wakeduel.core.notes import Note, Options
from wakeduel.core.rankings import Ranking
from wakeduel.core.votes import VoteLog
from wakeduel.files.faults import Choices, UnclearError
from wakeduel.files.reading import Reading

_MOST_OFFERS, _MOST_TRIALS, _MOST_QUESTIONS = 3, 40, 4


def with_offers(
    error: UnclearError, reading: Reading, read: Callable[[Reading], VoteLog]
) -> WakeduelError:
    trials = iter(range(_MOST_TRIALS))
    tried = {reading}

    def working(choices: Iterable[Choices], base: Reading, depth: int) -> Iterator[Note]:
        for choice, _ in zip(choices, trials, strict=False):
            try:
                sides = {"left": None, "right": None} if "loser" in choice else {}
                if (trial := replace(base, **sides, **choice)) not in tried:
                    tried.add(trial)
                    if (log := read(trial)).items:
                        yield _offer(trial.given(), log)
            except UnclearError as further:
                if depth < _MOST_QUESTIONS:
                    yield from working(further.choices, trial, depth + 1)
            except WakeduelError:
                continue

    offers = list(islice(working(error.choices, reading, 1), _MOST_OFFERS))
    template = "{problem}" + " Give the line that is right:\n  {offers:|\n  }" * bool(offers)
    fields = {**error.fields, "problem": error.message, "offers": offers}
    return WakeduelError(Note(error.code, template, **fields))


def _offer(options: Options, log: VoteLog) -> Note:
    pair = log.items[log.left[0]], log.items[log.right[0]]
    ranks = [(0, 1), (1, 0), (0, 0)][log.outcome[0]]
    ranking = (log.rankings and log.rankings.at(0, log.items)) or Ranking.of(pair, ranks)
    vote = named(str(ranking), 80)
    if log.times is not None:
        vote += f", {log.times[0]:,} times"
    if log.weight is not None:
        vote += f", with weight {log.weight[0]:g}"
    return Note("offer", "{options}  # first vote: {vote}", options=options, vote=vote)
