"""A policy's kernels, for Python to call on real votes."""

from functools import cache
from typing import Any, NamedTuple

from wakeduel.core.compiled import entry
from wakeduel.core.counts import Ints
from wakeduel.core.streams import Stream, below, uniform
from wakeduel.policies import own
from wakeduel.policies.contract import Choose, Enter, Groups, Items, Update
from wakeduel.policies.registry import AnySpec, PolicySpec


class Entries(NamedTuple):
    """Voters favour a side, so these give the items in a random order."""

    choose: Choose
    update: Update
    groups: Groups | None = None
    enter: Enter | None = None


def entries_of(spec: AnySpec) -> Entries:
    if not isinstance(spec, PolicySpec):
        return Entries(own.choose_sides, own.update)
    policy = spec.policy
    if policy.interpreted:
        return Entries(policy.choose, policy.update, policy.groups, policy.enter)
    return compiled(policy.choose, policy.update, policy.groups, policy.enter)


@cache
def compiled(
    choose: Choose, update: Update, groups: Groups | None, enter: Enter | None = None
) -> Entries:
    @entry
    def choose_sides(
        state: Any, available: Items, round_number: int, distinct: bool, stream: Stream
    ) -> tuple[int, int]:
        first, second = choose(state, available, round_number, distinct, stream)
        return (first, second) if uniform(stream) < 0.5 else (second, first)

    @entry
    def take_vote(state: Any, left: int, right: int, won: float, lost: float) -> None:
        update(state, left, right, won, lost)

    return Entries(
        choose_sides,
        take_vote,
        groups and _compiled_groups(groups),
        enter and _compiled_enter(enter),
    )


def _compiled_enter(enter: Enter) -> Enter:
    @entry
    def enter_segment(state: Any, segment: int) -> None:
        enter(state, segment)

    return enter_segment


def _compiled_groups(groups: Groups) -> Groups:
    choose, update = groups

    @entry
    def choose_shuffled(state: Any, available: Items, shown: Items, stream: Stream) -> None:
        choose(state, available, shown, stream)
        for a in range(1, len(shown)):
            b = below(stream, a + 1)
            shown[a], shown[b] = shown[b], shown[a]

    @entry
    def take_ranking(state: Any, shown: Items, places: Ints) -> None:
        update(state, shown, places)

    return Groups(choose_shuffled, take_ranking)
