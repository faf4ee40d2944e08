"""Find the best of whatever is available right now, from pairwise votes.

The names in `__all__` are the public interface. Submodules are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wakeduel.core.errors import WakeduelError

if TYPE_CHECKING:
    from wakeduel.arena.arena import Arena
    from wakeduel.lab.paper.bounds import bounds
    from wakeduel.lab.simulation.simulate import simulate
    from wakeduel.learner import Learner
    from wakeduel.ranking import rank
    from wakeduel.reports.lab.regret_plot import plot_regret

__version__ = "0.1.0"
__all__ = ["Arena", "Learner", "WakeduelError", "bounds", "plot_regret", "rank", "simulate"]

# Imported on first use, so that `wakeduel --help` loads neither Numba nor Polars.
_HOMES = {
    "Arena": "arena.arena",
    "Learner": "learner",
    "bounds": "lab.paper.bounds",
    "plot_regret": "reports.lab.regret_plot",
    "rank": "ranking",
    "simulate": "lab.simulation.simulate",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'wakeduel' has no attribute {name!r}")
    return getattr(import_module(f"wakeduel.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
