"""The pooled model for a catalogue, in memory that follows the items and the votes.

Items are taken as independent, and a vote moves only its own pair and two items. Pairs live in a
hash table of fixed size. Where a bucket is full, the pair with the fewest votes gives way: what
it said of the two strengths stays, and only its own term is lost.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.compiled import entry, kernel
from wakeduel.core.counts import Counts, Floats, Ints
from wakeduel.models.graph import item_votes
from wakeduel.models.pooled.fitting import fit
from wakeduel.models.pooled.model import Model, absorb
from wakeduel.models.pooled.sparse import POOLED_PRIOR_VARIANCE, fit_sparse

_BUCKET, _PLACES_PER_ITEM, _PLACES_PER_PAIR = 4, 8, 4
#: From the side of the lower item.
_PAIR = np.dtype([("won", float), ("lost", float), ("own", float), ("keep", float)])


class Catalogue(NamedTuple):
    #: These have room for items that have yet to join.
    strength: Floats
    precision: Floats
    votes: Floats
    #: The hash table. A key of 0 marks a free place.
    keys: NDArray[np.uint64]
    pairs: NDArray[np.void]
    #: A model of two items, in which each vote is taken. It holds σ² and the number of votes.
    bench: Model


def fit_catalogue(counts: Counts) -> Catalogue:
    fitted, size = fit_sparse(counts), len(counts.items)
    places = 1 << (_PLACES_PER_ITEM * size + _PLACES_PER_PAIR * len(counts.first)).bit_length()
    spare = (0, size // 2 + 1)
    model = Catalogue(
        np.pad(fitted.strength, spare),
        np.pad(fitted.precision, spare, constant_values=1 / POOLED_PRIOR_VARIANCE),
        np.pad(item_votes(counts), spare),
        np.zeros(places, np.uint64),
        np.zeros(places, _PAIR),
        fit(Counts.empty("ab")),
    )
    model.bench.prior.misfit, model.bench.seen.votes = fitted.misfit, counts.votes
    if len(counts.first):
        won = counts.pair_points
        records = np.array([won, counts.pair_votes - won, fitted.own, fitted.keep])
        _file(model, np.array([counts.first, counts.second], np.int64), records)
    return model


@entry
def _file(model: Catalogue, ends: Ints, records: Floats) -> None:
    for row in range(ends.shape[1]):
        pair = model.pairs[_place(model, ends[0, row], ends[1, row])]
        pair["won"], pair["lost"] = records[0, row], records[1, row]
        pair["own"], pair["keep"] = records[2, row], records[3, row]


@kernel
def _bucket(model: Catalogue, i: int, j: int) -> tuple[np.uint64, int]:
    key = np.uint64(min(i, j)) << np.uint64(32) | np.uint64(max(i, j))
    mixed = np.int64((key * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32))
    return key, int(mixed & (len(model.keys) - _BUCKET))


@kernel
def find(model: Catalogue, i: int, j: int) -> int:
    """The place of two different items' pair, or -1."""
    key, start = _bucket(model, i, j)
    found = -1
    for place in range(start, start + _BUCKET):
        found = place if model.keys[place] == key else found
    return found


@kernel
def _place(model: Catalogue, i: int, j: int) -> int:
    """The same, where a pair that has none is given one."""
    chosen = find(model, i, j)
    if chosen < 0:
        key, chosen = _bucket(model, i, j)
        fewest = np.inf
        for place in range(chosen, chosen + _BUCKET):
            votes = model.pairs[place]["won"] + model.pairs[place]["lost"]
            if votes < fewest:
                chosen, fewest = place, votes
        model.keys[chosen], pair = key, model.pairs[chosen]
        pair["won"], pair["lost"], pair["own"], pair["keep"] = 0.0, 0.0, 0.0, 1.0
    return chosen


@kernel
def learn(model: Catalogue, i: int, j: int, won: float, lost: float) -> None:
    if i > j:
        i, j, won, lost = j, i, lost, won
    pair, bench = model.pairs[_place(model, i, j)], model.bench
    bench.points[0, 1], bench.points[1, 0] = pair["won"], pair["lost"]
    bench.own[0, 1], bench.keep[0, 1], bench.seen.pairs = pair["own"], pair["keep"], 0
    for side, item in enumerate((i, j)):
        bench.strength[side], bench.precision[side] = model.strength[item], model.precision[item]
    absorb(bench, 0, 1, won, lost)
    pair["won"], pair["lost"] = bench.points[0, 1], bench.points[1, 0]
    pair["own"], pair["keep"] = bench.own[0, 1], bench.keep[0, 1]
    for side, item in enumerate((i, j)):
        model.strength[item] = bench.strength[side]
        # A pair that has lost its place takes nothing back, but one that moves may.
        model.precision[item] = max(bench.precision[side], 1 / POOLED_PRIOR_VARIANCE)
        model.votes[item] += won + lost
