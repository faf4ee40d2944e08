"""How a table says which side won: an outcome, two scores, or counts."""

from typing import NamedTuple

import numpy as np

from wakeduel.core.counts import Ints
from wakeduel.core.errors import WakeduelError, quoted
from wakeduel.core.votes import LEFT, RIGHT, TIE
from wakeduel.files import vocabulary as terms
from wakeduel.files.layouts.items import Items
from wakeduel.files.layouts.numbers import (
    LONE_HALF,
    counts_in,
    is_numeric,
    is_yes_or_no,
    number,
    refuse_unknown_counts,
    score_difference,
    truth,
)
from wakeduel.files.layouts.outcomes import BLANK, YES_OR_NO, Outcomes, read_outcomes, says_who_won
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.vocabulary import Pair

_SCORES, _TALLIES = ("left_score", "right_score"), ("wins", "losses")


class Layout(NamedTuple):
    how: str
    #: The columns that were read, besides those of the items.
    columns: tuple[str, ...]
    #: For each row: one outcome; or else its wins, losses and ties.
    outcomes: Outcomes | None = None
    tallies: Ints | None = None
    #: The fields of `Reading` that name `columns`.
    choices: tuple[str, ...] = ("outcome",)


def sided_layout(rows: Rows, items: Items) -> Layout | None:
    """None where no column says which side won."""
    named, header = rows.named, rows.header
    if name := named.get("outcome", named.get("winner")):
        return _with_tie_marks(rows, _outcome_column(rows, items, [name]))
    if "left_score" in named:
        return _scores(rows, Pair(named["left_score"], named["right_score"]))
    if "wins" in named:
        return _tallies(rows, named["wins"], named.get("losses"))

    if (one := header.find("g1_winner")) and (other := header.find("g2_winner")):
        return _both_orders(rows, items, Pair(one, other))

    winners, outcomes, weak, numbered = (
        [name for name in header.matching(pattern) if name not in items.pair.columns]
        for pattern in (
            terms.WINNER,
            terms.OUTCOME,
            terms.WEAK_OUTCOME,
            terms.NUMBERED_OUTCOME,
        )
    )
    numbered = [name for name in numbered if not _is_per_side(rows, items, name)]
    verdicts = [pair for pair in header.tallies if _are_verdicts(rows, items, pair)]
    tallies = _aligned(rows, items.pair, [x for x in header.tallies if x not in verdicts])
    scores = _aligned(rows, items.pair, [pair for pair in header.pairs if pair.is_score])
    outcomes = [name for name in outcomes if not _is_margin(rows, name, scores)]
    plain = [name for name in winners + outcomes if says_who_won(rows, items, name)]
    if verdicts and not plain:
        plain = [name for name in numbered if says_who_won(rows, items, name)]
        if not (plain or tallies or scores or any(x.is_result for x in header.item_pairs)):
            problem = f"{verdicts[0]} could each be the outcome."
            raise rows.unclear(problem, [{"outcome": name} for name in numbered])
    filled = [name for name in winners if set(map(terms.folded, rows[name].values)) - terms.MISSING]
    if rows.reading.left_value is not None:
        tallies = scores = []
    if plain:
        _refuse_counts_beside(rows, plain[0], tallies)
        layout = _with_scores(rows, _outcome_column(rows, items, plain), scores)
        return _with_tie_marks(rows, layout)
    if tallies:
        return _tallies(rows, *_only(rows, tallies, _TALLIES).columns)
    if scores and not filled and not any(is_numeric(rows, name) for name in outcomes):
        layout = _scores(rows, _only(rows, scores, _SCORES))
        _refuse_judgement_beside(rows, items, layout, weak)
        return layout
    likely = [name for name in weak if says_who_won(rows, items, name)]
    if not (likely or winners or outcomes):
        likely = [name for name in numbered if says_who_won(rows, items, name)]
    if names := (likely or (filled + winners + outcomes)[:1] or (weak if len(weak) == 1 else [])):
        if not likely and any(
            name in pair.columns and pair.is_result for name in names for pair in header.item_pairs
        ):
            return None
        return _with_tie_marks(rows, _outcome_column(rows, items, names))
    return _only_other_column(rows, items)


def _are_verdicts(rows: Rows, items: Items, pair: Pair) -> bool:
    """Whether winner_x and winner_y each name a winner, and do not mark or count a side's wins."""
    if not terms.NUMBERED_OUTCOME.fullmatch(terms.key(pair.left)):
        return False
    merged = pair.sides.left == "x" and pair.sides != items.pair.sides
    return merged or not any(is_numeric(rows, x) or is_yes_or_no(rows, x) for x in pair.columns)


def _is_per_side(rows: Rows, items: Items, name: str) -> bool:
    """Numbers in label_0 and label_1 score the items of model_0 and model_1."""
    own = any(name in x.columns and x.sides == items.pair.sides for x in rows.header.pairs)
    return own and is_numeric(rows, name)


def _only_other_column(rows: Rows, items: Items) -> Layout | None:
    """Its name does not matter, if it holds nothing but sides. A name may be anyone's."""
    names = [name for name in rows.header.others(items.pair) if name in rows.table.columns]
    if rows.header.names_outcome or len(names) != 1:
        return None
    if terms.OTHER_QUESTION.fullmatch(terms.key(names[0])):
        return None
    values = set(map(terms.folded, rows[names[0]].present(rows.live))) - terms.MISSING
    if rows.reading.left_value is not None or values == {"0", "1"} or not rows.table.size:
        return _outcome_column(rows, items, names)
    # Other numbers may be counts or measures.
    numbered = values == {"1", "2"} and "1" in items.pair.sides
    if is_numeric(rows, names[0]) and (not numbered or terms.COUNT.search(terms.key(names[0]))):
        return None
    if not values.isdisjoint(map(terms.folded, items.names)):
        return None
    return _outcome_column(rows, items, names) if says_who_won(rows, items, names[0]) else None


def _outcome_column(rows: Rows, items: Items, names: list[str]) -> Layout:
    name, *others = names
    read = read_outcomes(rows, items, name)
    for other in others:
        try:
            second = read_outcomes(rows, items, other).outcomes
        except WakeduelError:
            if terms.WINNER.fullmatch(terms.key(name)) or terms.OUTCOME.fullmatch(terms.key(name)):
                continue
            second = read.outcomes + 1
        rows.refuse(
            (second != read.outcomes) & (second != BLANK),
            lambda _, other=other: (  # type: ignore[misc]
                f"{quoted(name)} and {quoted(other)} could each be the outcome, and they differ."
            ),
            *({"outcome": x} for x in names),
        )
    return Layout(f"the outcome in {quoted(name)}, {read.how}", (name,), read.outcomes)


def _both_orders(rows: Rows, items: Items, verdicts: Pair) -> Layout:
    """MT-Bench asks its judge twice, with the sides swapped, and calls a change of mind a tie."""
    one, other = (read_outcomes(rows, items, name).outcomes for name in verdicts.columns)
    failed = np.maximum(one, other) > TIE
    rows.remark(~failed & (one != other), "Took {rows} whose two verdicts differ as ties")
    outcomes = np.select([failed, one == other], [np.maximum(one, other), one], TIE)
    return Layout(f"the outcome in {verdicts}", verdicts.columns, outcomes.astype(np.int8))


def _with_tie_marks(rows: Rows, layout: Layout) -> Layout:
    """A column of its own may mark the ties, where the outcome has no word for one."""
    assert layout.outcomes is not None
    outcomes, source = layout.outcomes, layout.columns[0]
    # A no in 'a_won' names no winner.
    silent = outcomes == BLANK
    if layout.how.endswith(YES_OR_NO):
        silent |= rows[source].each(lambda x: terms.folded(x) in terms.FALSE)
    for name in rows.header.matching(terms.TIES):
        if name in layout.columns or not is_yes_or_no(rows, name):
            continue
        tied = truth(rows, name, "")[0]
        if not rows.named.keys() & {"outcome", "winner"}:
            rows.refuse_value(
                tied & ~silent & (outcomes < TIE),
                name,
                f"marks a tie, but {quoted(source)} names a winner. Correct one of "
                "them, or keep the winner.",
                {"outcome": source},
            )
        tied = tied & silent
        rows.remark(tied, f"Took {{rows}} as ties, as marked in {quoted(name)}")
        outcomes = np.where(tied, TIE, outcomes).astype(np.int8)
    return layout._replace(outcomes=outcomes)


def _is_margin(rows: Rows, name: str, scores: list[Pair]) -> bool:
    """Whether a 'result' is only the first score less the second."""
    if len(scores) != 1 or not all(is_numeric(rows, x) for x in (name, *scores[0].columns)):
        return False
    margin, left, right = (rows[x].each(number, np.float64) for x in (name, *scores[0].columns))
    return np.array_equal(margin[rows.live], left[rows.live] - right[rows.live], equal_nan=True)


def _refuse_judgement_beside(rows: Rows, items: Items, scored: Layout, names: list[str]) -> None:
    """Scores beside a column such as 'human_winner' may be a model's, and not the votes."""
    for name in names:
        if not (terms.JUDGEMENT.fullmatch(terms.key(name)) and says_who_won(rows, items, name)):
            continue
        try:
            judged = read_outcomes(rows, items, name).outcomes
        except WakeduelError:
            continue
        rows.refuse_value(
            (judged <= TIE) & (judged != scored.outcomes),
            name,
            f"is not what {scored.how} say.",
            {"outcome": name},
            dict(zip(_SCORES, scored.columns, strict=True)),
        )


def _aligned(rows: Rows, items: Pair, pairs: list[Pair]) -> list[Pair]:
    """The pairs whose sides can be matched with the items', turned to match."""
    position = rows.header.position
    aligned = []
    for pair in pairs:
        if pair.is_result or set(pair.columns) & set(items.columns):
            continue
        if not (pair.sides.left or pair.is_score):  # wins and losses are those of the first item
            same_way = True
        elif pair.sides.kind == items.sides.kind and pair.sides.left and items.sides.left:
            same_way = items.sides in terms.SIDES
        else:
            in_order = position(items.left) < position(items.right)
            same_way = in_order == (position(pair.left) < position(pair.right))
        aligned.append(pair if same_way else pair._replace(left=pair.right, right=pair.left))
    return aligned


def _only(rows: Rows, pairs: list[Pair], choices: tuple[str, str]) -> Pair:
    if len(pairs) > 1:
        raise rows.unclear(
            f"the result could be in {pairs[0]}, or in {pairs[1]}.",
            [pair.option(*choices) for pair in pairs],
        )
    return pairs[0]


def _scores(rows: Rows, pair: Pair) -> Layout:
    sign = score_difference(rows, pair)
    outcomes = np.select([sign > 0, sign < 0, sign == 0], [LEFT, RIGHT, TIE], BLANK)
    return Layout(
        f"their scores in {pair}", pair.columns, outcomes.astype(np.int8), choices=_SCORES
    )


def _with_scores(rows: Rows, layout: Layout, scores: list[Pair]) -> Layout:
    """Sports tables leave the winner blank after a draw."""
    assert layout.outcomes is not None
    if len(scores) != 1 or not all(is_numeric(rows, name) for name in scores[0].columns):
        return layout
    if rows.first(blank := layout.outcomes == BLANK) is None:
        return layout
    drawn = blank & (score_difference(rows, scores[0]) == 0)
    rows.remark(drawn, "Took {rows} with no winner and equal scores as ties")
    return layout._replace(outcomes=np.where(drawn, TIE, layout.outcomes).astype(np.int8))


def _refuse_counts_beside(rows: Rows, outcome: str, tallies: list[Pair]) -> None:
    for pair in tallies:
        numeric = all(is_numeric(rows, name) for name in pair.columns)
        values = {terms.folded(x) for name in pair.columns for x in rows[name].values}
        if numeric and not values <= {"0", "1", *terms.MISSING}:
            raise rows.unclear(
                f"a row could be one vote, with its outcome in {quoted(outcome)}, or many, counted "
                f"in {pair}.",
                [{"outcome": outcome}, pair.option(*_TALLIES)],
            )


def _tallies(rows: Rows, wins: str, losses: str | None) -> Layout:
    ties = rows.header.matching(terms.TIES)
    if "ties" in rows.named or rows.reading.declines("ties"):
        ties = [rows.named["ties"]] if "ties" in rows.named else []
    elif terms.key(wins) == "w":
        ties += filter(None, map(rows.header.find, "dt"))
    ties = [name for name in ties if name not in (wins, losses)]
    counts = np.zeros((rows.table.size, 3))
    parts = [(LEFT, wins), *([(RIGHT, losses)] if losses else []), *((TIE, x) for x in ties)]
    for outcome, name in parts:
        counts[:, outcome] += counts_in(rows, name, step=0.5 if losses and outcome < TIE else 1)
    tallies = counts.astype(np.int64)
    if losses and (halves := counts != tallies).any():
        for side, name in enumerate((wins, losses)):
            rows.refuse_value(halves[:, side] & ~halves[:, 1 - side], name, LONE_HALF)
        twice = "has half a win, but the row counts its ties too. Count each tie in one place."
        rows.refuse_value(halves[:, LEFT] & (tallies[:, TIE] > 0), wins, twice)
        rows.remark(halves[:, LEFT], "Took half a win for each side as one tie, in {rows}")
        tallies[:, TIE] += halves[:, LEFT]
    columns = tuple(name for _, name in parts)
    listed = ", ".join(map(quoted, columns))
    total = tallies.sum(axis=1)
    marks_one = any(x.left == wins and "winner" in x.stem for x in rows.header.pairs)
    if marks_one and "wins" not in rows.named and rows.first(tallies.max(axis=1) > 1) is None:
        rows.refuse(total > 1, lambda _: f"more than one of {listed} is set. Set exactly one.")
    single = rows.first(total > 1) is None
    if not single or not any(x.left in columns and x.is_mark for x in rows.header.pairs):
        for name in columns:
            refuse_unknown_counts(rows, name)
    if single:
        outcomes = np.where(total == 0, BLANK, tallies.argmax(axis=1)).astype(np.int8)
        return Layout(f"the outcome marked in one of {listed}", columns, outcomes, None, _TALLIES)
    for name in columns:
        blank = rows[name].each(lambda x: terms.folded(x) in terms.MISSING)
        rows.remark(blank, f"Counted 0 in {{rows}} with no number in {quoted(name)}")
    return Layout(f"counts per pair in {listed}", columns, None, tallies, _TALLIES)
