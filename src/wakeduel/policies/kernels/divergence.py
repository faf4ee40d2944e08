"""Empirical divergence: how firmly the votes deny that an item is the best of those available.

I[i] is the sum, over the available items j that lead i, of n[i, j] · kl(p̂[i, j], 1/2).
`sldb-ed` and `rmed` both choose by it.
"""

import math
from typing import NamedTuple

import numpy as np

from wakeduel.core.compiled import Record, kernel, rare_kernel, signed
from wakeduel.core.counts import Floats
from wakeduel.core.streams import Stream, below
from wakeduel.policies.contract import Items
from wakeduel.policies.kernels import relation
from wakeduel.policies.kernels.picking import any_of, append_if, highest

# Sums that differ only by the order of their terms are a tie.
_ROUNDING = 1e-12


class Unexplored(Record):
    t0: float
    pairs: int  # how many have fewer than t0 votes


class Divergences(NamedTuple):
    points: Floats
    threat: Floats  # threat[j, i] is p̂[i, j]
    evidence: Floats  # evidence[i, j] is j's term in I[i]
    trails: relation.Relation  # whether that term is above 0
    explored: relation.Relation  # whether the pair has t0 votes
    unexplored: Unexplored
    tied: Items


def empty(size: int, t0: float) -> Divergences:
    return Divergences(
        points=np.zeros((size, size)),
        threat=np.full((size, size), 0.5),
        evidence=np.zeros((size, size)),
        trails=relation.empty(size),
        explored=relation.empty(size),
        unexplored=Unexplored(t0, size * (size - 1) // 2),
        tied=np.zeros(size, np.uint32),
    )


@kernel
def record(table: Divergences, left: int, right: int, won: float, lost: float) -> None:
    before = table.points[left, right] + table.points[right, left]
    won, lost = table.points[left, right] + won, table.points[right, left] + lost
    table.points[left, right], table.points[right, left] = won, lost
    votes = won + lost
    if before < table.unexplored.t0 <= votes:
        relation.relate(table.explored, left, right, votes > 0)
        relation.relate(table.explored, right, left, votes > 0)
        table.unexplored.pairs -= 1
    table.threat[right, left], table.threat[left, right] = won / votes, lost / votes
    evidence = votes * _kl_from_half(abs(won - lost) / votes)
    table.evidence[left, right] = evidence * (won < lost)
    table.evidence[right, left] = evidence * (lost < won)
    relation.relate(table.trails, left, right, won < lost)
    relation.relate(table.trails, right, left, lost < won)


@kernel
def _kl_from_half(margin: float) -> float:
    """kl((1 + margin) / 2, 1/2)."""
    if margin < 1e-3:  # the logarithms below would cancel to noise
        return margin * margin * (0.5 + margin * margin / 12.0)
    losing = (1.0 - margin) * math.log(1.0 - margin) if margin < 1.0 else 0.0
    return 0.5 * ((1.0 + margin) * math.log(1.0 + margin) + losing)


@rare_kernel
def unexplored_pair(table: Divergences, available: Items, stream: Stream) -> tuple[int, int]:
    """Any available pair with fewer than t0 votes, uniformly; or one item twice if none is."""
    relation.count_related(table.explored, available)
    others, total = len(available) - 1, 0
    for a in range(len(available)):
        total += others - table.explored.related[a]
    if total == 0:
        return 0, 0
    ticket, a = below(stream, total), 0
    while ticket >= others - table.explored.related[a]:
        ticket -= others - table.explored.related[a]
        a += 1
    first, count = signed(available[a]), 0
    for rival in available:
        votes = table.points[first, rival] + table.points[rival, first]
        count = append_if(rival != first and votes < table.unexplored.t0, rival, table.tied, count)
    return first, signed(table.tied[ticket])


@kernel
def summed(table: Divergences, item: int, available: Items, limit: float) -> float:
    """I[item]. The sum stops early once it is over `limit`."""
    total = 0.0
    for a in range(len(available)):
        total += table.evidence[item, available[a]]
        if total > limit:
            break
    return total


@kernel
def empirical_best(table: Divergences, available: Items, stream: Stream) -> tuple[int, float]:
    """The item of least divergence, and that divergence."""
    count = relation.least_related(table.trails, available, table.tied)
    best = any_of(table.tied, count, stream)
    least = summed(table, best, available, math.inf)
    if least == 0.0:  # an item that trails nobody: the usual case needs no other sum
        return best, least
    count = 0
    for item in available:
        total = summed(table, item, available, least * (1.0 + _ROUNDING))
        if total < least * (1.0 - _ROUNDING):
            least, count = total, 0
        count = append_if(total <= least * (1.0 + _ROUNDING), item, table.tied, count)
    return any_of(table.tied, count, stream), least


@kernel
def opponent(
    table: Divergences, first: int, best: int, available: Items, distinct: bool, stream: Stream
) -> int:
    """The empirical best if it leads `first` or nobody does; else whoever leads it by most."""
    threat = table.threat[first]
    if first != best and threat[best] >= 0.5:
        return best
    # If nobody leads `first`, it is the empirical best itself.
    rival = highest(threat, available, first, table.tied, stream)
    return rival if distinct or threat[rival] >= 0.5 else best
