"""A policy's kernels, for Python to call for real duels."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from wakeduel.core.compiled import entry
from wakeduel.core.streams import Stream, below, uniform
from wakeduel.policies import own
from wakeduel.policies.contract import Choose, Enter, Items, Policy
from wakeduel.policies.registry import AnySpec, PolicySpec

ChooseGroup = Callable[[Any, Items, Items, Stream], None]


class Entries(NamedTuple):
    """Voters favour a side, so these give the items in a random order."""

    choose: Choose
    choose_group: ChooseGroup | None = None
    enter: Enter | None = None


def entries_of(spec: AnySpec) -> Entries:
    if not isinstance(spec, PolicySpec):
        return Entries(own.choose_sides)
    return entries_of_policy(spec.policy)


def entries_of_policy(policy: Policy) -> Entries:
    given = Entries(policy.choose, policy.groups.choose if policy.groups else None, policy.enter)
    return given if policy.interpreted else _compiled(*given)


@cache
def _compiled(choose: Choose, choose_group: ChooseGroup | None, enter: Enter | None) -> Entries:
    @entry
    def choose_sides(
        state: Any, available: Items, round_number: int, distinct: bool, stream: Stream
    ) -> tuple[int, int]:
        first, second = choose(state, available, round_number, distinct, stream)
        return (first, second) if uniform(stream) < 0.5 else (second, first)

    return Entries(
        choose_sides,
        choose_group and _compiled_group(choose_group),
        enter and _compiled_enter(enter),
    )


def _compiled_enter(enter: Enter) -> Enter:
    @entry
    def enter_segment(state: Any, segment: int) -> None:
        enter(state, segment)

    return enter_segment


def _compiled_group(choose: ChooseGroup) -> ChooseGroup:
    @entry
    def choose_shuffled(state: Any, available: Items, shown: Items, stream: Stream) -> None:
        choose(state, available, shown, stream)
        for a in range(1, len(shown)):
            b = below(stream, a + 1)
            shown[a], shown[b] = shown[b], shown[a]

    return choose_shuffled
