"""A researcher's policy, in plain Python, behind the contract of the built-in ones."""

import inspect
import operator
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from wakeduel.core.errors import WakeduelError, quoted
from wakeduel.core.streams import Stream
from wakeduel.policies.contract import Items

_SHAPE = (
    "a class with __init__(self, items, rng), choose(self, available, round_number) "
    "and update(self, winner, loser)"
)


class OwnPolicy(Protocol):
    def choose(self, available: list[int], round_number: int, /) -> tuple[int, int]: ...
    def update(self, winner: int, loser: int, /) -> None: ...


#: Called once for each run, with the number of items and that run's generator.
OwnPolicyFactory = Callable[[int, np.random.Generator], OwnPolicy]


def name_of(factory: OwnPolicyFactory) -> str:
    if not callable(factory):
        raise WakeduelError(
            f"A policy is a name such as 'pooled-ts', or {_SHAPE}; not {quoted(factory)}. "
            "Pass the class itself, since each run needs a fresh instance."
        )
    named = getattr(factory, "func", factory)  # see through functools.partial
    return str(getattr(named, "__name__", type(named).__name__))


def start(factory: OwnPolicyFactory, items: int, stream: Stream) -> OwnPolicy:
    if _takes_two(factory):
        policy = factory(items, np.random.default_rng(int(stream[0])))
        if all(_takes_two(getattr(policy, method, None)) for method in ("choose", "update")):
            return policy
    raise WakeduelError(f"The policy {name_of(factory)} must be {_SHAPE}.")


def _takes_two(function: Any) -> bool:
    try:
        inspect.signature(function).bind(0, 0)
    except TypeError:
        return False
    except ValueError:  # written in C, with no signature to check
        pass
    return True


def choose(
    policy: OwnPolicy, available: Items, round_number: int, distinct: bool, stream: Stream
) -> tuple[int, int]:
    pair = policy.choose(available.tolist(), round_number)
    try:
        left, right = map(operator.index, pair)
    except (TypeError, ValueError):
        fault = "which is not two item numbers"
    else:
        if not {left, right} <= set(offered := available.tolist()):
            fault = f"but only {quoted(offered)} were available"
        elif distinct and left == right:
            fault = "but distinct=True needs two different items"
        else:
            return left, right
    raise WakeduelError(
        f"In round {round_number}, {type(policy).__name__}.choose returned {quoted(pair)}, {fault}."
    )


def update(policy: OwnPolicy, winner: int, loser: int, won: float, lost: float) -> None:
    policy.update(winner, loser)
