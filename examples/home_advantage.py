"""A term of one's own: a home advantage for each team.

    python examples/home_advantage.py [MATCHES]

MATCHES is a file with the columns home_team, away_team, home_score, away_score and neutral. Without
one, the matches are simulated.
"""

import sys

import numpy as np

import wakeduel as wd


class HomeAdvantage:
    """What each team gains at home, beyond the advantage that all have."""

    #: The labels and features that the votes must bring.
    reads = ("neutral",)

    def __call__(self, entrants: wd.Entrants) -> wd.Term:
        teams = entrants.votes.items
        return wd.Term(
            "home",
            size=len(teams),
            columns=entrants.items,
            values=at_home(entrants),
            prior=wd.Prior(spread=0.25),  # the votes decide how far teams really differ in this
            items=np.arange(len(teams)),
            effects=tuple(f"home: {team}" for team in teams),
        )


def common_advantage(entrants: wd.Entrants) -> wd.Term:
    return wd.Term("home ground", values=at_home(entrants), effects=("home ground",))


def at_home(entrants: wd.Entrants) -> np.ndarray:
    neutral = np.isin(entrants.label("neutral"), ["TRUE", "True", "true", "1"])
    return ((entrants.positions == 0) & ~neutral).astype(float)


def simulated_matches() -> dict[str, list[object]]:
    """All teams gain 70 points at home, and the Highlanders 170 more."""
    rng, teams = (
        np.random.default_rng(1),
        np.array(["Highlanders", *(f"Team {x}" for x in "ABCDEFG")]),
    )
    home, neutral = rng.integers(8, size=6_000), rng.random(6_000) < 0.2
    away, strengths = (home + rng.integers(1, 8, size=6_000)) % 8, rng.normal(0, 0.5, 8)
    lead = (
        strengths[home]
        - strengths[away]
        + ~neutral * (0.4 + (home == 0))
        + rng.logistic(size=6_000)
    )
    return {
        "home_team": teams[home].tolist(),
        "away_team": teams[away].tolist(),
        "home_score": (lead > 0).astype(int).tolist(),
        "away_score": (lead < 0).astype(int).tolist(),
        "neutral": neutral.tolist(),
    }


if __name__ == "__main__":
    matches = sys.argv[1] if sys.argv[1:] else simulated_matches()
    board = wd.rank(matches, terms=[common_advantage, HomeAdvantage()])
    print(board)
    print(
        f"Teams differ by {board.spreads['home']:.0f} points in their home advantage. The largest:"
    )
    own = {name: effect for name, effect in board.effects.items() if name.startswith("home: ")}
    for name, effect in sorted(own.items(), key=lambda entry: -entry[1].points)[:3]:
        print(f"  {name} {effect.points:+.0f} ({effect.low:+.0f} to {effect.high:+.0f})")
