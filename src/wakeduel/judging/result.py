"""What a judge's verdicts show: on these prompts, and beyond them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from wakeduel.core.context import LENGTH, PROMPT, Context, Label
from wakeduel.core.errors import WakeduelError, counted
from wakeduel.core.names import listed, named
from wakeduel.core.views import SIDE, View
from wakeduel.core.votes import OUTCOMES, VoteLog
from wakeduel.files.answers import CATEGORY
from wakeduel.judging.calls import Verdict
from wakeduel.standings.answer import Best
from wakeduel.standings.leaderboard import Leaderboard
from wakeduel.standings.sides import side_wins
from wakeduel.standings.viewing import from_votes

Stopped = Literal["decided", "budget", "exhausted"]

_MIRRORED = {"left": "right", "right": "left", "tie": "tie"}
# A run stops on a lead, which flatters the leader's chance. So the usual 95% is too low a bar.
_PROBABLE = 0.99
_TELLING, _ONE_SIDED = 20, 0.4


@dataclass(frozen=True, repr=False)
class Judgement:
    """The result of `judge`. `str()` gives it in words."""

    #: The winner on these prompts, or else the leader. None without any verdict.
    item: str | None
    #: The models that stand in the way of a decision, the strongest first.
    rivals: list[str]
    stopped: Stopped
    within: float
    #: The judge's name.
    judge: str
    #: What this run spent. Only an endpoint counts tokens.
    calls: int
    tokens: int
    #: Of all pairs on all prompts, in both orders.
    possible_calls: int
    #: How many prompts there are, and how many of them `item` answers.
    prompts: int
    answered: int
    #: Where the verdicts are kept, if anywhere.
    store: str | None
    arena: str | None
    #: The calls that earlier runs had paid for.
    reused: int
    #: The calls that gave no verdict, by cause.
    no_verdict: dict[str, int]
    #: Of the points, what the answer that was shown first took.
    left_share: float | None
    #: How often a pair and a prompt were judged in both orders, and how often those agreed.
    both_orders: int
    orders_agree: int
    #: Ratings with intervals clustered by prompt, and a segment for each category.
    board: Leaderboard
    #: Who is best if the prompts are a sample of many more.
    beyond: Best
    _verdicts: Sequence[Verdict] = field(default=(), compare=False)

    @property
    def decided(self) -> bool:
        return self.item is not None and not self.rivals

    @property
    def carries_over(self) -> bool:
        """Whether `item` is shown to be the best on other prompts too, however the run stopped."""
        return self.beyond.decided and self.beyond.item == self.item

    def to_dict(self, *, verdicts: bool = False) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        plain = {name: value for name, value in vars(self).items() if name != "_verdicts"}
        plain |= {"decided": self.decided, "carries_over": self.carries_over}
        plain |= {"board": self.board.to_dict(), "beyond": self.beyond.to_dict()}
        return plain | ({"verdicts": [x.to_dict() for x in self._verdicts]} if verdicts else {})

    def __repr__(self) -> str:
        return f"Judgement(item={self.item!r}, stopped={self.stopped!r}, calls={self.calls})"

    def __str__(self) -> str:
        if self.item is None:
            return f"There is no verdict yet.\n{self._cost()}\n{self._habits()}".rstrip()
        item = named(self.item)
        here = self._here(item)
        if self.answered < self.prompts:
            here += f" But it answers only {self.answered:,} of the {self.prompts:,} prompts."
        return "\n".join([here, self._elsewhere(item), self._cost(), self._habits()])

    def _here(self, item: str) -> str:
        scope = f"on these prompts, as judged by {named(self.judge)}"
        if self.decided:
            margin = f", or within {self.within:g} of it," if self.within else ""
            return f"Decided: {item} is the best{margin} {scope}."
        way = f"{item} leads {scope}. Still in the way: {listed(self.rivals)}."
        if self.stopped == "budget":
            return f"Not decided, and the budget is spent: {way}"
        if np.ptp([row.rating for row in self.board.rows]) < 1e-6:
            return f"Not decided, and no call is left that could help: all are level {scope}."
        return f"Not decided, and no call is left that could help: {way} No model beats all others."

    def _elsewhere(self, item: str) -> str:
        start, best = "On other prompts of this kind", self.beyond
        if self.carries_over:
            return f"{start}, {item} is the best too{', or near it' * bool(self.within)}."
        if best.item == self.item and best.state == "likely" and best.probability >= _PROBABLE:
            return f"{start}, {item} is probably the best too, but these verdicts do not prove it."
        if best.item is None or best.item == self.item or best.state == "cycle":
            return f"{start}, no model is shown to be the best."
        return f"{start}, the ratings favour {named(best.item)} instead."

    def _cost(self) -> str:
        spent = counted(self.calls, "call") + f" and {self.tokens:,} tokens" * bool(self.tokens)
        spent += f", and reused {self.reused:,}" * bool(self.reused)
        share = (self.calls + self.reused) / self.possible_calls
        return f"Spent {spent}: {share:.1%} of the {self.possible_calls:,} for all pairs."

    def _habits(self) -> str:
        sentences = []
        if self.left_share is not None:
            points = f"the points of {counted(self.board.votes, 'verdict')}"
            sentences.append(f"The answer shown first took {self.left_share:.0%} of {points}.")
            if self.board.votes >= _TELLING and abs(self.left_share - 0.5) > _ONE_SIDED:
                sentences.append("So this judge goes by the order, and hardly by the answers.")
        if self.both_orders:
            agreed = f"{self.orders_agree:,} of {counted(self.both_orders, 'case')}"
            sentences.append(f"The two orders agreed in {agreed}.")
        if self.no_verdict:
            causes = ", ".join(f"{n:,} {problem}" for problem, n in self.no_verdict.items())
            sentences.append(f"Replies without a verdict: {causes}.")
        return " ".join(sentences)


def conclude(
    verdicts: Sequence[Verdict], models: Sequence[str], notes: Sequence[str], **run: Any
) -> Judgement:
    """`run` holds the fields that the verdicts cannot tell."""
    votes = [verdict for verdict in verdicts if verdict.reply.outcome != "skip"]
    log = _as_log(votes, models, notes)
    # Even a lone prompt is a cluster, so that it never speaks for other prompts.
    view = View(cluster=(PROMPT,), by=CATEGORY if CATEGORY in log.context.labels else None)
    board = from_votes(log, view)
    # The sides are balanced, so a bias needs no remedy, and the result gives its size.
    warnings = [x for x in board.warnings if f"--control {SIDE}" not in x]
    board = replace(board, warnings=(*warnings, *_length_warning(log, board)))
    outcomes = {(x.prompt.id, x.left, x.right): reply.outcome for x, reply, _ in votes}
    agree = [
        _MIRRORED[outcome] == outcomes[prompt, right, left]
        for (prompt, left, right), outcome in outcomes.items()
        if left < right and (prompt, right, left) in outcomes
    ]
    if not votes:
        run.update(item=None, rivals=list(models), answered=0)
    return Judgement(
        **run,
        reused=len(verdicts) - run["calls"],
        no_verdict=dict(Counter(x.reply.problem for x in verdicts if x.reply.outcome == "skip")),
        left_share=float(log.scores.mean()) if votes else None,
        both_orders=len(agree),
        orders_agree=sum(agree),
        board=board,
        beyond=board.best(models, run["within"]),
        _verdicts=verdicts,
    )


def _as_log(votes: Sequence[Verdict], models: Sequence[str], notes: Sequence[str]) -> VoteLog:
    calls, index = [vote.call for vote in votes], {model: i for i, model in enumerate(models)}
    labels = {
        PROMPT: Label.of(call.prompt.id for call in calls),
        CATEGORY: Label.of(call.prompt.labels.get(CATEGORY) for call in calls),
    }
    lengths = np.array([list(map(len, call.texts[1:])) for call in calls], np.float64)
    varied = {name: x for name, x in labels.items() if len(x.values) > (name == CATEGORY)}
    log = VoteLog(
        tuple(models),
        np.array([index[call.left] for call in calls], np.int32),
        np.array([index[call.right] for call in calls], np.int32),
        np.array([OUTCOMES.index(vote.reply.outcome) for vote in votes], np.int8),
        context=Context(labels=varied, features={LENGTH: lengths.reshape(-1, 2)}),
    )
    return replace(log.take(slice(None)), notes=tuple(notes))


def _length_warning(log: VoteLog, board: Leaderboard) -> list[str]:
    if not board.rows:
        return []
    try:
        controlled = from_votes(log, View((SIDE, LENGTH) if min(side_wins(log)) else (LENGTH,)))
    except WakeduelError:  # all answers are equally long
        return []
    before, after = ([row.item for row in x.rows] for x in (board, controlled))
    effect = controlled.effects[LENGTH]
    # Without a clear taste for length, the lower places would only be trading noise.
    if before == after or (effect.low < 0 < effect.high and before[0] == after[0]):
        return []
    place = next(i for i, item in enumerate(before) if item != after[i])
    return [
        f"Controlling for length changes the order: {named(after[place])} takes place {place + 1} "
        f"from {named(before[place])}. The judge favours "
        f"{'longer' if effect.points > 0 else 'shorter'} answers."
    ]
