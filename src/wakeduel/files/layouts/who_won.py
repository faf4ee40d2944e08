"""Which columns say who won: an outcome, two scores, counts, or the items' own."""

import numpy as np

from wakeduel.core.errors import WakeduelError, quoted
from wakeduel.core.votes import LEFT, TIE
from wakeduel.files import vocabulary as terms
from wakeduel.files.layouts.counts import TALLIES, read_tallies
from wakeduel.files.layouts.items import Items
from wakeduel.files.layouts.outcomes import (
    BLANK,
    SCORES,
    SKIP,
    YES_OR_NO,
    Layout,
    neutral,
    read_outcomes,
    read_scores,
    says_who_won,
    score_difference,
)
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.vocabulary import Pair, number


def sided_layout(rows: Rows, items: Items) -> Layout | None:
    """None where no column says which side won."""
    named, header = rows.named, rows.header
    if name := named.get("outcome", named.get("winner")):
        return _with_tie_marks(rows, _outcome_column(rows, items, [name]))
    if "left_score" in named:
        return read_scores(rows, Pair(named["left_score"], named["right_score"]))
    if "wins" in named:
        return read_tallies(rows, named["wins"], named.get("losses"))

    if (one := header.find("g1_winner")) and (other := header.find("g2_winner")):
        return _both_orders(rows, items, Pair(one, other))

    winners, outcomes, weak, numbered = (
        header.matching(pattern, items.pair.columns) for pattern in terms.OUTCOME_COLUMNS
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
    filled = [name for name in winners if rows[name].words() - terms.MISSING]
    if rows.reading.left_value is not None:
        tallies = scores = []
    if plain:
        _refuse_counts_beside(rows, plain[0], tallies)
        layout = _with_scores(rows, _outcome_column(rows, items, plain), scores)
        return _with_tie_marks(rows, layout)
    if tallies:
        return read_tallies(rows, *_only(rows, tallies, TALLIES).columns)
    if scores and not filled and not any(rows.are_numeric(name) for name in outcomes):
        layout = read_scores(rows, _only(rows, scores, SCORES))
        _refuse_judgement_beside(rows, items, layout, weak)
        return layout
    likely = [name for name in weak if says_who_won(rows, items, name)]
    if not (likely or winners or outcomes):
        likely = [name for name in numbered if says_who_won(rows, items, name)]
    if names := (likely or (filled + winners + outcomes)[:1] or (weak if len(weak) == 1 else [])):
        results = {x for pair in header.item_pairs if pair.is_result for x in pair.columns}
        if not likely and results.intersection(names):
            return None
        return _with_tie_marks(rows, _outcome_column(rows, items, names))
    return _only_other_column(rows, items)


def _are_verdicts(rows: Rows, items: Items, pair: Pair) -> bool:
    """Whether winner_x and winner_y each name a winner, and do not mark or count a side's wins."""
    if not terms.NUMBERED_OUTCOME.fullmatch(terms.key(pair.left)):
        return False
    merged = pair.sides.left == "x" and pair.sides != items.pair.sides
    return merged or not any(rows.are_numeric(x) or rows.is_yes_or_no(x) for x in pair.columns)


def _is_per_side(rows: Rows, items: Items, name: str) -> bool:
    """Numbers in label_0 and label_1 score the items of model_0 and model_1."""
    own = any(name in x.columns and x.sides == items.pair.sides for x in rows.header.pairs)
    return own and rows.are_numeric(name)


def _only_other_column(rows: Rows, items: Items) -> Layout | None:
    """Its name does not matter, if it holds nothing but sides. A name may be anyone's."""
    names = [name for name in rows.header.others(items.pair) if name in rows.table.columns]
    if rows.header.names_outcome or len(names) != 1:
        return None
    if terms.OTHER_QUESTION.fullmatch(terms.key(names[0])):
        return None
    values = rows.words(names[0]) - terms.MISSING
    if rows.reading.left_value is not None or values == {"0", "1"} or not rows.table.size:
        return _outcome_column(rows, items, names)
    # Other numbers may be counts or measures.
    numbered = values == {"1", "2"} and "1" in items.pair.sides
    if rows.are_numeric(names[0]) and (not numbered or terms.COUNT.search(terms.key(names[0]))):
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
        problem = f"{quoted(name)} and {quoted(other)} could each be the outcome, and they differ."
        differ = (second != read.outcomes) & (second != BLANK)
        rows.refuse(differ, problem, *({"outcome": x} for x in names))
    return read._replace(how=f"the outcome in {quoted(name)}, {read.how}")


def _both_orders(rows: Rows, items: Items, verdicts: Pair) -> Layout:
    """MT-Bench asks its judge twice, with the sides swapped, and calls a change of mind a tie."""
    one, other = (read_outcomes(rows, items, name).outcomes for name in verdicts.columns)
    failed = np.maximum(one, other) > TIE
    rows.remark(~failed & (one != other), "Took {rows} whose two verdicts differ as ties")
    outcomes = np.select([failed, one == other], [np.maximum(one, other), one], TIE)
    return Layout(f"the outcome in {verdicts}", verdicts.columns, outcomes.astype(np.int8))


def _with_tie_marks(rows: Rows, layout: Layout) -> Layout:
    """A column of its own may mark the ties, where the outcome has no word for one."""
    outcomes, source = layout.outcomes, layout.columns[0]
    # A no in 'a_won' names no winner.
    silent = outcomes == BLANK
    if layout.how.endswith(YES_OR_NO):
        silent |= rows[source].holds(terms.FALSE)
    for name in rows.header.matching(terms.TIES, layout.columns):
        if not rows.is_yes_or_no(name):
            continue
        tied = rows[name].holds(terms.TRUE)
        if not rows.named.keys() & {"outcome", "winner"}:
            clash = f"marks a tie, but {quoted(source)} names a winner."
            problem = f"{clash} Correct one of them, or keep the winner."
            rows.refuse_value(tied & ~silent & (outcomes < TIE), name, problem, {"outcome": source})
        tied = tied & silent
        rows.remark(tied, f"Took {{rows}} as ties, as marked in {quoted(name)}")
        outcomes = np.where(tied, TIE, outcomes).astype(np.int8)
    return layout._replace(outcomes=outcomes)


def _is_margin(rows: Rows, name: str, scores: list[Pair]) -> bool:
    """Whether a 'result' is only the first score less the second."""
    if len(scores) != 1 or not rows.are_numeric(name, *scores[0].columns):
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
        differ = (judged <= TIE) & (judged != scored.outcomes)
        options = {"outcome": name}, dict(zip(SCORES, scored.columns, strict=True))
        rows.refuse_value(differ, name, f"is not what {scored.how} say.", *options)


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
        problem = f"the result could be in {pairs[0]}, or in {pairs[1]}."
        raise rows.unclear(problem, [pair.option(*choices) for pair in pairs])
    return pairs[0]


def _with_scores(rows: Rows, layout: Layout, scores: list[Pair]) -> Layout:
    """Sports tables leave the winner blank after a draw."""
    blank = layout.outcomes == BLANK
    if len(scores) != 1 or not rows.any(blank) or not rows.are_numeric(*scores[0].columns):
        return layout
    drawn = blank & (score_difference(rows, scores[0]) == 0)
    rows.remark(drawn, "Took {rows} with no winner and equal scores as ties")
    return layout._replace(outcomes=np.where(drawn, TIE, layout.outcomes).astype(np.int8))


def _refuse_counts_beside(rows: Rows, outcome: str, tallies: list[Pair]) -> None:
    for pair in tallies:
        values = rows[pair.left].words() | rows[pair.right].words()
        if rows.are_numeric(*pair.columns) and not values <= {"0", "1", *terms.MISSING}:
            raise rows.unclear(
                f"a row could be one vote, with its outcome in {quoted(outcome)}, or many, counted "
                f"in {pair}.",
                [{"outcome": outcome}, pair.option(*TALLIES)],
            )


def winner_first_layout(rows: Rows, items: Items) -> Layout:
    """The winner stands on the left, unless something says that the two tied."""
    header, pair = rows.header, items.pair
    tied = np.zeros(rows.table.size, np.bool_)
    outcomes = np.full(rows.table.size, LEFT, np.int8)
    columns = header.matching(terms.TIES, pair.columns)
    for name in columns:
        rows.require_yes_or_no(name, "Say whether the two tied, or remove the column.")
        tied |= rows[name].holds(terms.TRUE)
    for name in header.matching(terms.OUTCOME, pair.columns):
        # Alone, 'x' and 't' may be a tick and 'true'.
        tied |= rows[name].each(
            lambda x: terms.key(x) not in ("x", "t") and neutral(rows, x) == TIE
        )
        outcomes[rows[name].matches(terms.NO_VOTE)] = SKIP
    for scores in header.pairs:
        by_result = scores.is_result or not scores.sides.left  # PtsW and PtsL, or Pts twice
        if by_result and scores.is_score and rows.are_numeric(*scores.columns):
            level = score_difference(rows, scores) == 0
            if "tie" in pair.stem:  # as in 'Winner/tie'
                tied |= level
            else:
                rows.remark(level & ~tied, "Kept the winner in {rows} with equal scores")
    if "loser" not in rows.named and not rows[pair.right].matches(terms.TIE_NAME).any():
        problem = (
            "looks like a tie, but does not say between whom. Use the columns left, right and "
            "outcome, unless it is an item's name."
        )
        rows.refuse_value(
            rows[pair.left].matches(terms.TIE_NAME), pair.left, problem, pair.option()
        )
    rows.remark(tied, "Took {rows} as ties, as marked")
    outcomes[tied] = TIE
    return Layout("the winner first", tuple(columns), outcomes)
