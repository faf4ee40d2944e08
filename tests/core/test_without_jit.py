"""Under NUMBA_DISABLE_JIT=1, as debuggers and coverage tools set it, kernels run as Python."""

import json
import os
import subprocess
import sys

import pytest

PROGRAM = """
import json, sys
import wakeduel as wd
from wakeduel.policies.registry import POLICY_NAMES

usual = {"preferences": "easy", "availability": "independent", "items": 6, "rounds": 100}
cases = [(policy, {}) for policy in POLICY_NAMES]
cases += [("pooled-ts", x) for x in ({"goal": "borda"}, {"size": 3}, {"segments": 2})]
regrets = [wd.simulate(x, **usual | more, runs=1, seed=1).regret for x, more in cases]
with wd.Arena(sys.argv[1]) as arena:
    for _ in range(20):
        duel = arena.ask(["a", "b", "c"])
        arena.tell(duel.id, "left" if duel.left < duel.right else "right")
    assert arena.best().item == "a"
print(json.dumps(regrets))
"""


def regrets(tmp_path, disabled):
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", PROGRAM, tmp_path / disabled]
    variables = os.environ | {"NUMBA_DISABLE_JIT": disabled}
    return json.loads(subprocess.check_output(command, env=variables))


@pytest.mark.long
def test_every_policy_chooses_as_it_does_when_compiled(tmp_path):
    assert regrets(tmp_path, "1") == pytest.approx(regrets(tmp_path, "0"))
