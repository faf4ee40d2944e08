"""The demo's story: twenty language models launch one after another, and the leader has an outage.

The ratings and launch rounds are derived from 26,919 votes by visitors of LMSYS Chatbot Arena, in
the extract by Chatzi, Straitouri, Thejaswi and Gomez-Rodriguez (MIT licence). The outage is made
up, and every vote here is simulated.
"""

from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.counts import Counts
from wakeduel.lab.scenarios.availability import from_table
from wakeduel.lab.scenarios.preferences import from_scores
from wakeduel.lab.scenarios.scenario import Scenario
from wakeduel.lab.simulation.dispatch import Progress, run_all
from wakeduel.lab.simulation.job import new_job
from wakeduel.policies.registry import DEFAULT_POLICY
from wakeduel.standings.answer import Best
from wakeduel.standings.best import find_best

CREDIT = (
    "Ratings and launch times are derived from votes by visitors of LMSYS Chatbot Arena (extract "
    "by Chatzi, Straitouri, Thejaswi and Gomez-Rodriguez). The outage is made up."
)

#: Each model's rating and first round, best first.
MODELS = {
    "gpt-4": (1237, 3_925),
    "claude-v1": (1192, 4_795),
    "claude-instant-v1": (1169, 15_954),
    "gpt-3.5-turbo": (1138, 3_024),
    "guanaco-33b": (1079, 23_791),
    "vicuna-13b": (1059, 1),
    "palm-2": (1048, 11_912),
    "wizardlm-13b": (1046, 23_635),
    "vicuna-7b": (1024, 15_956),
    "koala-13b": (1002, 1),
    "mpt-7b-chat": (953, 9_061),
    "gpt4all-13b-snoozy": (947, 23_648),
    "RWKV-4-Raven-14B": (942, 4_792),
    "oasst-pythia-12b": (925, 1),
    "alpaca-13b": (921, 1),
    "fastchat-t5-3b": (900, 2_312),
    "chatglm-6b": (893, 1),
    "stablelm-tuned-alpha-7b": (856, 1),
    "dolly-v2-12b": (846, 1),
    "llama-13b": (824, 1),
}
NAMES = list(MODELS)
ROUNDS = 27_000
OUTAGE = (10_001, 14_000, f"{NAMES[0]} is down")
LAUNCHES = sorted((first, name) for name, (_, first) in MODELS.items() if first > 1)

_PHASES = {OUTAGE[0] - 1: "Before the outage", OUTAGE[1]: "During it", ROUNDS: "After it"}
_RECENT = 2_000


def _awake() -> NDArray[np.bool_]:
    table = np.arange(1, ROUNDS + 1)[:, None] >= [first for _, first in MODELS.values()]
    table[OUTAGE[0] - 1 : OUTAGE[1], 0] = False
    return table


def scenario() -> Scenario:
    preferences = from_scores([10 ** (rating / 400) for rating, _ in MODELS.values()])
    return Scenario(preferences, from_table(_awake(), len(NAMES)), ROUNDS, "20 language models")


class Phase(NamedTuple):
    name: str
    true_best: str
    chosen: Best
    #: How much of what was shown lately was the chosen item.
    share: float


def follow_one_run(seed: int, progress: Progress) -> list[Phase]:
    """What the default policy's votes say at the end of each phase."""
    job = new_job(DEFAULT_POLICY, scenario(), runs=1, seed=seed, duels=True)
    duels, awake, phases = run_all([job], progress=progress)[0].duels, _awake(), []
    assert duels is not None
    for last, name in _PHASES.items():
        left, right, winner = duels.select("left", "right", "winner").head(last).to_numpy().T
        counts = Counts.from_pairs(NAMES, left, right, winner == left, winner == right, 0 * left)
        available = list(compress(NAMES, awake[last - 1]))
        best = find_best(counts, available)
        shown = np.take(NAMES, [left[-_RECENT:], right[-_RECENT:]])
        phases.append(Phase(name, available[0], best, float(np.mean(shown == best.item))))
    return phases
