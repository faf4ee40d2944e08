"""Judges whose every verdict is fixed beforehand, so that the full evaluation is known."""

import csv
import itertools
import json
import math
import random
import time
from collections import Counter

import wakeduel as wd

POINTS = {"left": 1, "right": -1, "tie": 0, None: 0}


class Tabled:
    """Its answers read "model prompt", so that a call can be told from its texts."""

    judge_name = "Tabled"

    def __init__(self, verdicts, delay=0.0):
        self.verdicts, self.asked, self._delay = verdicts, [], delay
        self.models = sorted({left for _, left, _ in verdicts})
        self.answers = [
            {"prompt": prompt, "model": model, "answer": f"{model} {prompt}"}
            for prompt, model in dict.fromkeys(call[:2] for call in verdicts)
        ]
        self._leads = Counter()
        for (_, left, right), outcome in verdicts.items():
            self._leads[left, right] += POINTS[outcome]
            self._leads[right, left] -= POINTS[outcome]

    def __call__(self, prompt, left, right):
        self.asked.append(call := (prompt, left.split()[0], right.split()[0]))
        outcome = self.verdicts[call]
        if self._delay and {"left": call[1], "right": call[2]}.get(outcome) == self.winner():
            time.sleep(self._delay)
        return outcome

    def winner(self, models=None):
        """The model that beats every other in the full evaluation, if there is one."""
        models = models or self.models
        wins = (x for x in models if all(self._leads[x, y] > 0 for y in models if y != x))
        return next(wins, None)

    def run(self, models=None, seed=0, **settings):
        return wd.judge(self.answers, self, available=models, seed=seed, **settings)


class Recorded(Tabled):
    """GPT-4's verdicts on vicuna80, as the QLoRA authors recorded them."""

    def __init__(self, folder):
        rows = list(map(json.loads, (folder / "answers.jsonl").read_text().splitlines()))
        prompts, models = ({str(row[x]) for row in rows} for x in ("question_id", "model"))
        verdicts = dict.fromkeys(
            (prompt, *pair)
            for prompt in sorted(prompts)
            for pair in itertools.permutations(sorted(models), 2)
        )
        outcomes = {"model_a": "left", "model_b": "right", "tie": "tie"}
        with (folder / "verdicts.csv").open() as file:
            for row in csv.DictReader(file):
                call = row["question_id"], row["model_a"], row["model_b"]
                verdicts[call] = outcomes.get(row["winner"])
        super().__init__(verdicts)


def close_race(seed, strengths=(0.3, 0.1, 0.0, -0.5), prompts=60, first=0.5, delay=0.0):
    """Simulated. Each answer has its own luck. Between equals the first side wins `first`."""
    chance, verdicts = random.Random(seed), {}
    for prompt in range(prompts):
        quality = {f"m{i}": x + chance.gauss(0, 1) for i, x in enumerate(strengths)}
        for left, right in itertools.permutations(quality, 2):
            odds = math.exp(quality[left] - quality[right]) * first / (1 - first)
            won = chance.random() < odds / (1 + odds)
            verdicts[f"p{prompt}", left, right] = "left" if won else "right"
    return Tabled(verdicts, delay)


def wrong_share(seeds, workers, **quirks):
    """Over close races that have a winner."""
    races = (close_race(seed, **quirks) for seed in itertools.count())
    races = (race for race in races if race.winner())
    runs = zip(races, seeds, strict=False)
    wrong = [race.run(seed=seed, workers=workers).item != race.winner() for race, seed in runs]
    return sum(wrong) / len(wrong)
