"""Find the best model from its answers, then add a newcomer and pay only for that.

    python examples/best_model.py

It needs no key and no network: the models and the judge are simulated.
"""

import random
import tempfile
from pathlib import Path

import wakeduel as wd

#: How often each model gets a sum right.
SKILL = {"alder": 0.5, "birch": 0.75, "cedar": 0.3, "elm": 0.55, "fir": 0.95}
#: A store reuses the verdicts of the same name, so change it whenever the judge changes.
NAME = "simulated"
chance = random.Random(1)


def answers_of(model: str) -> list[dict[str, str]]:
    rows = []
    for number in range(200):
        slip = 0 if chance.random() < SKILL[model] else chance.randint(1, 9)
        rows.append({"prompt": f"{number} + 17", "model": model, "answer": str(number + 17 + slip)})
    return rows


def simulated_judge(prompt: str, left: str, right: str) -> str:
    """Replace this by a call to a model. Like many, it leans towards the first answer."""
    truth = sum(map(int, prompt.split("+")))
    lead = (int(left) == truth) - (int(right) == truth) + chance.gauss(0.2, 0.4)
    return "tie" if abs(lead) < 0.3 else "left" if lead > 0 else "right"


if __name__ == "__main__":
    answers = [row for model in ("alder", "birch", "cedar", "elm") for row in answers_of(model)]
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "verdicts.db")
        print("Four simulated models, and a simulated judge:")
        print(wd.judge(answers, simulated_judge, store, seed=1, judge_name=NAME))
        print("\nWith a fifth, fir:")
        answers += answers_of("fir")
        print(wd.judge(answers, simulated_judge, store, seed=1, judge_name=NAME))
