"""What a catalogue costs in an arena: python -m benchmarks.arena_catalogue

All votes are simulated, from Bradley-Terry strengths that are standard normal. Times are means of
this process's CPU time, which leaves out the disk and PostgreSQL's server.
The two sides of a ratio are measured in turns. Regret is counted from the best two available items,
as `simulate --distinct` does, and stands beside what random pairs of the same items would have.
"""

import time
from collections import Counter, deque
from contextlib import ExitStack

import numpy as np
from scipy.special import expit

import wakeduel as wd
from benchmarks.arena import databases, filled, names
from benchmarks.tables import at_most, print_table

RANDOM = np.random.default_rng(0)
AVAILABLE, ROUNDS = 10, 1000


class Shop:
    """An arena with its items' true strengths, and what each kind of round has cost."""

    def __init__(self, store, items, votes):
        self.names, self.strengths = names(items), RANDOM.normal(size=items + ROUNDS)
        self.store = filled(store, self.strengths[:items], votes)
        self.arena = wd.Arena(self.store, seed=0)
        self.arena.warm_up()
        self.totals = Counter()
        self.arena.ask()

    def play(self, kind, offered, listed=True, before=lambda: None):
        available = [self.names[item] for item in offered] if listed else None
        chance, start = RANDOM.random(), time.process_time()
        before()
        duel = self.arena.ask(available)
        left, right = (self.strengths[int(name.removeprefix("item-"))] for name in duel.items)
        self.arena.tell(duel.id, "left" if chance < expit(left - right) else "right")
        self.totals[kind, "seconds"] += time.process_time() - start
        field = self.strengths[offered]
        gaps = expit(field.max() - field) - 0.5
        least, shown = np.partition(gaps, 1)[1] / 2, expit(field.max() - [left, right]) - 0.5
        self.totals[kind, "regret"] += shown.mean() - least
        self.totals[kind, "random"] += gaps.mean() - least
        self.totals[kind, "rounds"] += 1

    def ms(self, kind):
        return 1000 * self.totals[kind, "seconds"] / self.totals[kind, "rounds"]

    def row(self, kind):
        regret = f"{self.totals[kind, 'regret']:.0f} ({self.totals[kind, 'random']:.0f})"
        return f"{self.ms(kind):.2f}", regret


def seconds(call, *arguments):
    start = time.process_time()
    call(*arguments)
    return time.process_time() - start


def compared(what, small, large):
    return what, *small.row(what), *large.row(what), at_most(large.ms(what) / small.ms(what), 3)


def among_ten(small, large):
    """Drawn anew each round; or the same ten throughout, where there is something to learn."""

    def draw(shop):
        return RANDOM.choice(len(shop.names), AVAILABLE, False)

    fixed = {shop: draw(shop) for shop in (small, large)}
    for kind, offer in (("Any ten available", draw), ("The same ten available", fixed.get)):
        for _ in range(ROUNDS):
            for shop in (small, large):
                shop.play(kind, offer(shop))
        yield compared(kind, small, large)


def coming_and_going(small, large, kind="Add one, retire one, ten active"):
    """The small arena is replaced whenever it has seen 200 items, so that it stays small."""

    def start(shop):
        shop.arena.retire(*shop.names[:-AVAILABLE])
        shop.arena.ask()
        return deque(range(len(shop.names))[-AVAILABLE:])

    def turn(shop, active):
        def change():
            shop.arena.add(shop.names[-1])
            shop.arena.retire(shop.names[gone])

        gone = active.popleft()
        active.append(len(shop.names))
        shop.names.append(f"item-{active[-1]}")
        shop.play(kind, list(active), False, change)

    of_large, totals = start(large), Counter()
    for _ in range(ROUNDS // 100):
        of_small = start(shop := small())
        shop.totals = totals
        for _ in range(100):
            turn(shop, of_small)
            turn(large, of_large)
    return compared(kind, shop, large)


def among_many(shop):
    items = len(shop.names)
    for available in (1000, 5000, items):
        kind = f"{available:,} listed" if available < items else f"All {items:,}, with no list"
        for _ in range(200):
            shop.play(kind, RANDOM.choice(items, available, False), available < items)
        yield kind, *shop.row(kind)


def opening(store):
    """The lesser of two turns each."""

    def first(call):
        with wd.Arena(store) as arena:
            call(arena)

    turns = [[seconds(first, call) for call in (wd.Arena.counts, wd.Arena.ask)] for _ in range(2)]
    counting, asking = np.min(turns, axis=0)
    return f"{counting:.2f}", f"{asking:.2f}", at_most(asking / counting, 1.5)


def whole(shop):
    arena = shop.arena
    arena.ask()  # or the policy would never have heard of the vote
    arena.retract(next(arena.history(last=1)).id)
    yield "The first ask after a retraction", seconds(arena.ask)
    arena.counts()
    arena.record(*shop.names[:2], "tie")
    yield "counts() after a vote", seconds(arena.counts)
    yield "items()", seconds(arena.items)
    yield "Export", seconds(deque, arena.export_text(), 0)
    yield "Verify", seconds(arena.verify)


def measure(database, new_store, flags):
    with ExitStack() as stack:

        def shop(items):
            made = Shop(new_store(), items, items * flags.votes // flags.items)
            stack.enter_context(made.arena)
            return made

        def headings(items):
            regret = "Regret (random)"
            return ["Round", "100 items", regret, f"{items:,} items", regret, "Ratio"]

        title, large = f"{database}: {ROUNDS:,} asks, each with its vote (ms)", shop(flags.items)
        print_table(title, headings(flags.items), among_ten(shop(100), large))
        seen = flags.items // 5
        print_table(title, headings(seen), [coming_and_going(lambda: shop(100), shop(seen))])
        print_table(
            f"{database}: 200 asks among many, each with its vote (ms)",
            ["Available", "Time", "Regret (random)"],
            among_many(large),
        )
        print_table(
            f"{database}: opening {flags.items:,} items and {flags.votes:,} votes (s)",
            ["And reading the counts", "And asking", "Ratio"],
            [opening(large.store)],
        )
        print_table(
            f"{database}: {flags.items:,} items and {flags.votes:,} votes (s)",
            ["Call", "Time"],
            ((what, f"{taken:.2f}") for what, taken in whole(large)),
        )


if __name__ == "__main__":
    databases(__doc__, measure, items=100_000, votes=1_000_000)
