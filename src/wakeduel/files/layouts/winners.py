"""A table with a column of winners and one of losers."""

import numpy as np

from wakeduel.core.votes import LEFT, TIE
from wakeduel.files import vocabulary as terms
from wakeduel.files.layouts.items import Items
from wakeduel.files.layouts.numbers import is_numeric, score_difference, truth
from wakeduel.files.layouts.outcomes import SKIP, neutral
from wakeduel.files.layouts.results import Layout
from wakeduel.files.layouts.rows import Rows


def result_layout(rows: Rows, items: Items) -> Layout:
    """The winner stands on the left, unless something says that the two tied."""
    header, pair = rows.header, items.pair
    tied = np.zeros(rows.table.size, np.bool_)
    outcomes = np.full(rows.table.size, LEFT, np.int8)
    columns = []
    for name in header.matching(terms.TIES):
        if name not in pair.columns:
            tied |= truth(rows, name, "Say whether the two tied, or remove the column.")[0]
            columns.append(name)
    for name in header.matching(terms.OUTCOME):
        if name not in pair.columns:
            # Alone, 'x' and 't' may be a tick and 'true'.
            tied |= rows[name].each(
                lambda x: terms.key(x) not in ("x", "t") and neutral(rows, x) == TIE
            )
            outcomes[rows[name].each(lambda x: bool(terms.NO_VOTE.fullmatch(terms.key(x))))] = SKIP
    for scores in header.pairs:
        if (
            (scores.is_result or not scores.sides.left)  # PtsW and PtsL, or Pts twice
            and scores.is_score
            and all(is_numeric(rows, x) for x in scores.columns)
        ):
            level = score_difference(rows, scores) == 0
            if "tie" in pair.stem:  # as in 'Winner/tie'
                tied |= level
            else:
                rows.remark(level & ~tied, "Kept the winner in {rows} with equal scores")
    _refuse_tie_as_item(rows, items)
    rows.remark(tied, "Took {rows} as ties, as marked")
    outcomes[tied] = TIE
    return Layout("the winner first", tuple(columns), outcomes)


def _refuse_tie_as_item(rows: Rows, items: Items) -> None:
    winners = rows[items.pair.left].each(lambda x: terms.key(x) in ("tie", "draw"))
    losers = {terms.key(x) for x in rows[items.pair.right].values}
    if "loser" not in rows.named and not losers & {"tie", "draw"}:
        rows.refuse_value(
            winners,
            items.pair.left,
            "looks like a tie, but does not say between whom. Use the columns left, right and "
            "outcome, unless it is an item's name.",
            items.pair.option(),
        )
