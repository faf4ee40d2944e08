"""A policy in plain Python that notes what the simulator shows it."""

import wakeduel as wd


class Spy:
    def __init__(self, pick):
        self.pick, self.sets, self.rounds, self.pairs, self.heard = pick, [], [], [], []

    def choose(self, available, round_number):
        self.sets.append(available)
        self.rounds.append(round_number)
        self.pairs.append(self.pick(available, round_number))
        return self.pairs[-1]

    def update(self, winner, loser):
        self.heard.append((self.rounds[-1], winner, loser))


def spy_on(pick=lambda available, _: (available[0], available[-1]), **settings):
    spy = Spy(pick)
    return spy, wd.simulate(lambda items, rng: spy, runs=1, **settings)
