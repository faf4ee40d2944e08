from functools import partial

import wakeduel as wd


class Ends:
    def __init__(self, items, rng, **settings):
        pass

    def choose(self, available, round_number):
        return available[0], available[-1]

    def update(self, winner, loser):
        pass


def legend(*policies):
    figure = wd.plot_regret([wd.simulate(policy, rounds=5, runs=1) for policy in policies])
    texts = figure.axes[0].get_legend().get_texts()
    return [text.get_text().replace("\n", " ").rpartition(":")[0] for text in texts]


def test_settings_that_differ_only_at_the_end_are_told_apart():
    policies = [partial(Ends, exploration_rate=0.125, warm_up_rounds=100, x=x) for x in (1, 2)]
    assert legend(*policies) == [
        f"Ends(exploration_rate=0.125, warm_up_rounds=100, x={x})" for x in (1, 2)
    ]


def test_labels_that_are_alike_are_numbered():
    first, second = (lambda items, rng, x=x: Ends(items, rng, x=x) for x in (1, 2))
    assert legend(first, Ends, second) == ["<lambda> (1)", "Ends", "<lambda> (2)"]
