"""Which columns hold the items, and which item each row names."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from wakeduel.core.counts import MAX_CATALOGUE
from wakeduel.core.errors import WakeduelError, quoted
from wakeduel.core.names import check_name, look
from wakeduel.files import limits
from wakeduel.files import vocabulary as terms
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.output import unguarded
from wakeduel.files.table import Codes, Nested, Rounded, Table, among, look_up, occurring
from wakeduel.files.vocabulary import IDS, UNKNOWN, Pair

_NUMBER = re.compile(r"\s*(-?\d+([.,]\d+)?)?\s*")
_BLANK = -1


class Items(NamedTuple):
    """Each row's two items, as indices of `names`."""

    pair: Pair
    names: list[str]
    left: Codes
    right: Codes


def literal(table: Table, text: str) -> str:
    """A name or an id. An export's are exact, and anyone else's may be padded."""
    if not table.header.is_export:
        return terms.trimmed(text)
    return unguarded(text) if table.is_delimited else text


def candidates(rows: Rows) -> tuple[list[Pair], list[Pair]]:
    """The fittest pairs of sides, and of winners and losers; no sides if those are less fit."""
    header, named = rows.header, rows.named
    if "left" in named:
        return [header.pair_of(named["left"], named["right"])], []
    if "loser" in named:
        return [], [header.pair_of(named["winner"], named["loser"])]
    fitness: dict[Pair, tuple[int, bool]] = {}
    for pair in header.item_pairs:
        if set(pair.columns) & {column for x, column in named.items() if x != "winner"}:
            continue
        numbers = all(_NUMBER.fullmatch(x) for name in pair.columns for x in rows[name].values)
        if not (numbers and rows.table.size) or _may_be_ids(rows, pair):
            level = max(pair.fitness or 0, IDS if numbers else 0)
            fitness[pair] = (level, not terms.NAME_STEM.fullmatch(pair.stem))

    def fittest(pairs: list[Pair]) -> list[Pair]:
        best = min(map(fitness.__getitem__, pairs), default=None)
        return [pair for pair in pairs if fitness[pair] == best]

    sides = fittest([pair for pair in fitness if not pair.is_result])
    results = fittest([x for x in fitness if x.is_result and named.get("winner") in (None, x.left)])
    if named.keys() & {"outcome", "left_score", "wins"}:
        return sides, []
    if sides and results and fitness[results[0]][0] < fitness[sides[0]][0]:
        return [], results
    return sides, results


def _may_be_ids(rows: Rows, pair: Pair) -> bool:
    """Whether two columns of numbers may name items, rather than count or measure them."""
    if pair.sides.left in ("win", "won", "best") and not pair.stem:  # a league table
        return False
    if pair.fitness != UNKNOWN:
        return True
    for name in set(rows.header.matching(terms.WINNER)) - set(pair.columns):
        winner, left, right = rows.coded((name, *pair.columns), terms.folded)
        if np.mean((winner >= 0) & (left != right) & ((winner == left) | (winner == right))) > 0.5:
            return True
    return False


def only_pair(rows: Rows, pairs: list[Pair]) -> Pair:
    first, *others = pairs
    refuse_third(rows, first)
    for other in others:
        differences = map(rows.differ, first.columns, other.columns)
        if any(rows.any(difference) for difference in differences):
            alike = [first]
            for pair in others:
                taken = {name for x in alike for name in x.columns}
                alike += [pair] * (pair.sides == first.sides and taken.isdisjoint(pair.columns))
            raise rows.unclear(
                f"the items could be in {first}, or in {other}.",
                [*(pair.option() for pair in pairs), *[_joined(alike).option()] * (len(alike) > 1)],
            )
    return first


def _joined(pairs: list[Pair]) -> Pair:
    left, right = ("+".join(side) for side in zip(*(x.columns for x in pairs), strict=True))
    return pairs[0]._replace(left=left, right=right)


def refuse_third(rows: Rows, pair: Pair) -> None:
    """To read two of three contestants would misstate who won."""

    def are_numbers(name: str) -> bool:
        return all(map(_NUMBER.fullmatch, rows.values(name)))

    for name in rows.header.thirds(pair):
        if name in (*pair.columns, *rows.named.values()) or name not in rows.table.columns:
            continue
        is_measure = not pair.stem and (are_numbers(name) or rows.is_yes_or_no(name))
        if is_measure and not are_numbers(pair.left):
            continue  # as in x, y, z
        filled = ~rows[name].holds(terms.MISSING)
        if rows.named.keys() & {"left", "loser"}:
            rows.remark(filled, f"Read only {pair}, and not {quoted(name)}, in {{rows}}")
        else:
            rows.refuse_value(
                filled,
                name,
                f"is a third contestant beside {pair}, and nothing gives the order of all. Add "
                "a column for the winner; or, if this one holds something else, rename it.",
                {"winner": pair.left},
            )


def _ask_about_settings(rows: Rows, items: Items) -> None:
    """A codec that meets itself at another level shows that the level may be part of the item."""
    itself = (items.left == items.right) & rows.live
    varied, decisive = [], False
    for pair in rows.header.settings(items.pair):
        known = terms.SETTING_STEM.fullmatch(pair.stem)
        if set(pair.columns) & set(rows.named.values()) or not (known or itself.any()):
            continue
        left, right = rows.coded(pair.columns, terms.folded)
        named = np.append(items.left[rows.live], items.right[rows.live])
        values = np.append(left[rows.live], right[rows.live]).astype(np.int64)
        kinds = len(np.unique(values * len(items.names) + named))
        # A setting recurs, whereas a measure is new in nearly every row.
        if kinds > len(np.unique(named)) and (known or 2 * kinds <= len(named)):
            meets = bool((itself & (left != right)).any())
            varied += [pair] if known or meets else []
            decisive |= meets
    if not varied:
        return
    whole = _joined([items.pair, *varied])
    question = f"an item could be what is in {items.pair}, or that together with {varied[0]}."
    if decisive:
        raise rows.unclear(question, [whole.option(), items.pair.option()])
    flags = rows.flags(whole.option())
    rows.notes.append(f"Items differ in {varied[0]} too. To rank those apart, give {flags}")


def spelled(rows: Rows, texts: Iterable[str]) -> list[str]:
    names = [literal(rows.table, text) for text in texts]
    # An accent may be one character or two, and a no-break space looks like any other.
    return names if is_exact(rows) else [normalize("NFC", x).replace("\xa0", " ") for x in names]


def read_items(rows: Rows, pair: Pair) -> Items:
    """Leaves out the rows that do not name two different items."""
    spellings = [spelled(rows, rows[name].values) for name in pair.columns]
    names = sorted({*spellings[0], *spellings[1]} - {""})
    index = {name: code for code, name in enumerate(names)}
    left, right = (
        look_up(np.array([index.get(x, _BLANK) for x in texts], np.int32), rows[name].codes)
        for name, texts in zip(pair.columns, spellings, strict=True)
    )
    items = Items(pair, names, left, right)
    if rows.header.find("round") and not is_exact(rows):
        byes = [code for code, name in enumerate(names) if name.casefold() == "bye"]
        rows.leave_out(np.isin(left, byes) | np.isin(right, byes), "a bye")
    _check_blanks(rows, items)
    if not rows.named.keys() & {"left", "loser"}:
        _ask_about_settings(rows, items)
    rows.leave_out(left == right, "an item against itself")
    return items if is_exact(rows) else _merge_lookalikes(rows, items)


def is_exact(rows: Rows) -> bool:
    return rows.header.is_export or rows.table.is_tuples or rows.reading.names == "exact"


def _merge_lookalikes(rows: Rows, items: Items) -> Items:
    """'ALDER' is 'alder', in the commoner spelling, unless a duel shows that case matters."""
    group = lookalikes(items.names)
    if group.max(initial=-1) + 1 == len(group):
        return items
    if (row := rows.first(look_up(group, items.left) == look_up(group, items.right))) is not None:
        one, other = (quoted(items.names[side[row]]) for side in (items.left, items.right))
        rows.notes.append(f"Case and spacing tell items apart, because {one} meets {other}.")
        return items
    merged = commonest(
        rows, items.names, group, np.append(items.left[rows.live], items.right[rows.live])
    )
    return items._replace(left=look_up(merged, items.left), right=look_up(merged, items.right))


def lookalikes(names: list[str]) -> Codes:
    index: dict[str, int] = {}
    return np.array([index.setdefault(look(x), len(index)) for x in names], np.int32)


def commonest(rows: Rows, names: list[str], group: Codes, named: Codes) -> Codes:
    """For each name, the one of its group that is `named` most often."""
    uses = np.bincount(named, None, len(group))
    first: dict[int, int] = {}
    for code in np.argsort(uses, kind="stable")[::-1].tolist():  # on a draw, not the capitals
        first.setdefault(int(group[code]), code)
    merged = np.array([first[x] for x in group.tolist()], np.int32)
    if len(changed := np.flatnonzero((merged != np.arange(len(group))) & (uses > 0))):
        more = f", and {len(changed) - 1:,} more like it" if len(changed) > 1 else ""
        rows.notes.append(
            f"Took {quoted(names[changed[0]])} as {quoted(names[merged[changed[0]]])}"
            f"{more}. If case or spacing tells items apart, give --names exact."
        )
    return merged


def _check_blanks(rows: Rows, items: Items) -> None:
    no_left, no_right = items.left == _BLANK, items.right == _BLANK
    whole = ~(no_left | no_right)
    if whole.all():
        return
    rows.leave_out(no_left & no_right, f"nothing in {items.pair}")
    below = np.zeros(len(whole), np.bool_)
    below[len(whole) - int(whole[::-1].argmax()) :] = True
    known = np.isin(np.maximum(items.left, items.right), [items.left[whole], items.right[whole]])
    # 'Total' or 'Exported on…' stands alone, whereas a broken vote still has its outcome.
    filled = sum(column.each(lambda x: bool(x.strip())) for column in rows.table.columns.values())
    totals = rows[items.pair.left].each(lambda x: terms.key(x).startswith(("total", "sum")))
    rows.leave_out(below & ~known & ((filled == 1) | totals), "a remark under the table")
    left, right = map(quoted, items.pair.columns)
    problem = "there is no item in {}. Fill it in, or remove the row."
    rows.refuse(~whole, lambda row: problem.format(left if no_left[row] else right))


def in_use(rows: Rows, items: Items) -> Items:
    """Only the rows that count and the items in them, checked."""
    left, right = among(items.left, rows.live), among(items.right, rows.live)
    used = occurring(left, len(items.names)) | occurring(right, len(items.names))
    if (number := int(used.sum())) > MAX_CATALOGUE:
        raise limits.too_many_items(rows.table.name, f"{number:,}")
    for column in items.pair.columns:
        kinds = set(map(type, rows[column].values))
        if Nested in kinds:
            nested = rows[column].each(lambda value: isinstance(value, Nested))
            rows.refuse_value(nested, column, "is a list or an object. Give one item's name.")
        if any("#" in value for value in rows[column].values):
            errors = rows[column].each(terms.SPREADSHEET_ERROR.fullmatch)
            rows.refuse_value(errors, column, "is a spreadsheet's error. Fill in the item's name.")
            marked = rows[column].each(lambda value: value.startswith("# "))
            rows.remark(marked, "Read {rows} starting with '# ' as votes: a full row is no comment")
        if Rounded in kinds:
            rows.remark(
                rows[column].each(lambda value: isinstance(value, Rounded)),
                f"In {{rows}}, {quoted(column)} holds a rounded number, which may stand for "
                "several items. Save such names as text from their origin",
            )
    codes = np.flatnonzero(used).tolist()
    for code in codes:
        try:
            check_name(items.names[code])
        except WakeduelError as error:
            row = rows.first((items.left == code) | (items.right == code))
            raise WakeduelError(f"{rows.table.place(row)}: {error}") from None
    names = [items.names[code] for code in codes]
    _note_namesakes(rows, items)
    if not used.all():
        renumbered = (np.cumsum(used) - 1).astype(np.int32)
        left, right = look_up(renumbered, left), look_up(renumbered, right)
    return Items(items.pair, names, left, right)


def _note_namesakes(rows: Rows, items: Items) -> None:
    """Names are taken over ids, which merges two players who share a name."""
    for ids in rows.header.item_pairs:
        if ids.fitness != IDS or ids.sides != items.pair.sides or ids == items.pair:
            continue
        given = np.concatenate([x[rows.live] for x in rows.coded(ids.columns, terms.folded)])
        named = np.concatenate([items.left[rows.live], items.right[rows.live]])
        one_id = np.zeros(len(items.names), np.int32)
        one_id[named] = given
        # Ids that change from row to row are those of answers, not of items.
        shared = one_id[named] != given
        if given.max(initial=0) <= 1.5 * len(items.names) and shared.any():
            rows.notes.append(
                f"{quoted(items.names[named[shared.argmax()]])} has more than one id, and counts "
                f"as one item. To go by ids, give {rows.flags(ids.option())}"
            )
            return
