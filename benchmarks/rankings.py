"""Duels of more than two, on simulated votes: python -m benchmarks.rankings"""

import wakeduel as wd
from benchmarks.tables import at_most, print_table
from tests.standings.ranked import coverage, wrong_stops

RUNS, BOARDS, LOOKERS = 200, 400, 200
TOLD = {"The whole order": "all", "The winner": 1, "Best and worst": "best-worst"}
# The first item is the best by a hair, so that naming the second is wrong.
DEAD_HEAT = [1e-9, 0, -1, -1, -1]


def regret_row(places, target):
    scenario = {"items": 40, "size": 4, "places": places, "runs": RUNS, "seed": 1}
    ours, uniform = (wd.simulate(policy, **scenario) for policy in ("pooled-ts", "uniform"))
    own = f"{at_most(ours.regret, target, '.0f')} ± {ours.stderr:.0f}"
    return places, own, f"{uniform.regret:,.0f}"


def trust_row(name, told):
    shares = (
        coverage(BOARDS, told),
        coverage(BOARDS // 4, told, votes=400, voters=40),
        wrong_stops(LOOKERS, DEAD_HEAT, told),
    )
    return name, *(f"{share:.1%}" for share in shares)


def main():
    print_table(
        f"Regret: hard, 40 items, four shown, 10,000 rounds, {RUNS} runs",
        ["Places named", "`pooled-ts`", "`uniform`"],
        (regret_row(*case) for case in ((1, 137), (3, 67))),
    )
    print_table(
        "Coverage from rankings of five (93% to 97%), and wrong stops in a dead heat (≤ 5%)",
        ["The voter names", "Coverage", "With 40 voters' tastes", "Wrong stops"],
        (trust_row(*case) for case in TOLD.items()),
    )


if __name__ == "__main__":
    main()
