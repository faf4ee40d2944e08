"""`uniform`: any different available items. It learns nothing, and is the cost to beat."""

from typing import NamedTuple

from wakeduel.core.compiled import kernel, signed
from wakeduel.core.counts import Counts, Ints
from wakeduel.core.streams import Stream, below
from wakeduel.policies.contract import Groups, Items, Policy, ignore_segment


class State(NamedTuple):
    size: int


def init(counts: Counts) -> State:
    return State(len(counts.items))


@kernel
def choose(
    state: State, available: Items, round_number: int, distinct: bool, stream: Stream
) -> tuple[int, int]:
    a, b = below(stream, len(available)), below(stream, len(available) - 1)
    return signed(available[a]), signed(available[b + (b >= a)])


@kernel
def update(state: State, left: int, right: int, won: float, lost: float) -> None:
    pass


@kernel
def choose_group(state: State, available: Items, shown: Items, stream: Stream) -> None:
    wanted = len(shown)
    for a, item in enumerate(available):
        if below(stream, len(available) - a) < wanted:
            wanted -= 1
            shown[wanted] = item


@kernel
def update_group(state: State, shown: Items, places: Ints) -> None:
    pass


POLICY = Policy(
    "uniform",
    init,
    choose,
    update,
    groups=Groups(choose_group, update_group),
    ranks_all=True,
    enter=ignore_segment,
    grow=lambda state, *room: state,
)
