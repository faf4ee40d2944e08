"""Many states of one policy as one value, from which compiled code can take any by its number."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import types

from wakeduel.core.compiled import by_type


def stacked(states: Sequence[Any]) -> Any:
    """Like one state, but each array, record and number has a first axis more."""
    if isinstance(states[0], tuple):
        return type(states[0])(*map(stacked, zip(*states, strict=True)))
    return np.array(states)


def part(stack: Any, number: int) -> Any:
    """One state, as a view of the stack. In Python, a list of states will do too."""
    if isinstance(stack, tuple):
        return type(stack)(*(part(field, number) for field in stack))
    return stack[number]


@by_type(part)
def _compiled_part(stack: Any, number: Any) -> Any:
    """Written out field by field, since Numba has no loop that builds a tuple."""
    classes: dict[str, Any] = {}

    def view(kind: Any, path: str) -> str:
        if isinstance(kind, types.Array):
            return f"{path}[number]"
        classes[name := f"class{len(classes)}"] = kind.instance_class
        return f"{name}({', '.join(view(field, f'{path}[{n}]') for n, field in enumerate(kind))})"

    return eval(f"lambda stack, number: {view(stack, 'stack')}", classes)
