"""What a result was computed with."""

import hashlib
import platform
from functools import cache
from importlib import metadata
from pathlib import Path

# The parts of the package on which a simulation's result depends.
_ENGINE = ("core", "models", "policies", "lab/scenarios", "lab/simulation")


@cache
def engine_version() -> str:
    """The version and a digest of the simulator's source, since a clone's can change under it."""
    package, digest = Path(__file__).parents[2], hashlib.sha256()
    for part in _ENGINE:
        for source in sorted((package / part).rglob("*.py")):
            digest.update(source.read_bytes().replace(b"\r\n", b"\n"))
    return f"{metadata.version('wakeduel')}+{digest.hexdigest()[:12]}"


def versions() -> dict[str, str]:
    return {
        "wakeduel": engine_version(),
        "python": platform.python_version(),
        **{name: metadata.version(name) for name in ("numpy", "numba", "scipy")},
        "platform": f"{platform.system()} {platform.machine()}",
    }
