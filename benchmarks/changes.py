"""Are changes noticed, and only they? Does fading mend a broken launch? All votes are simulated.

python -m benchmarks.changes
"""

import numpy as np

from benchmarks.tables import at_least, at_most, print_table
from tests.standings import drifting

BOARDS, LAUNCHES = 500, 100


def warning_rows():
    for name, log_of in drifting.STEADY.items():
        yield name, at_most(100 * drifting.share_warned(log_of, BOARDS), 5, ".1f")


def finding_rows():
    for name, log_of in drifting.DROPPING.items():
        found = [drifting.is_drop_found(log_of(seed)) for seed in range(BOARDS)]
        yield name, at_least(100 * np.mean(found), 90, ".1f")


def launch_rows():
    for settings in ({"half_life": 500}, {}):
        runs = [drifting.leads_after_a_broken_launch(seed, **settings) for seed in range(LAUNCHES)]
        share = 100 * np.mean(runs)
        yield settings, at_least(share, 90, ".0f") if "half_life" in settings else f"{share:.0f}"


if __name__ == "__main__":
    print_table(f"No change: % of {BOARDS} boards that warn", ["", "Warned"], warning_rows())
    print_table(f"A drop of 150 points: % of {BOARDS} boards", ["", "Found"], finding_rows())
    print_table(
        f"A broken launch: % of {LAUNCHES} runs in which the newcomer leads 3,000 votes later",
        ["Learner", "Leads"],
        launch_rows(),
    )
