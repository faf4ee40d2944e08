"""Whatever is done to an arena, through either of two handles, it equals a few dictionaries."""

import itertools

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    invariant,
    multiple,
    rule,
    run_state_machine_as_test,
)

import wakeduel as wd
from tests.arena.helpers import tally, tally_of
from wakeduel.arena.storage.store import Store
from wakeduel.core.errors import ConflictError, NotFoundError

names = st.sampled_from(["a", "A", " a", "org/é", "7"])
several_names = st.lists(names, min_size=2, max_size=4, unique=True)
outcomes = st.sampled_from(["left", "right", "tie", "skip"])
votes = st.builds(lambda two, outcome: (*two[:2], outcome), several_names, outcomes)
handles = st.sampled_from([0, 1])
STATES = {"pause": "paused", "resume": "active", "retire": "retired"}


class Machine(RuleBasedStateMachine):
    ids = Bundle("ids")

    def __init__(self, store, name):
        super().__init__()
        self.store, self.policy = store, "uniform"
        self.arenas = [wd.Arena(store, self.policy, seed, name=name) for seed in (0, 1)]
        self.items, self.duels, self.requests, self.votes = {}, {}, {}, {}
        self.retracted = set()

    def join(self, names):
        for name in names:
            self.items.setdefault(name, "active")

    def counted(self):
        return tally_of(vote for key, vote in self.votes.items() if key not in self.retracted)

    @rule(
        target=ids, at=handles, available=st.none() | several_names, request=st.sampled_from("  rs")
    )
    def ask(self, at, available, request):
        arena, request = self.arenas[at], request.strip() or None
        if request in self.requests:
            assert arena.ask(available, request_id=request).id == self.requests[request]
            return multiple()
        offered = {n for n in available or self.items if self.items.get(n, "active") == "active"}
        if len(offered) < 2:
            with pytest.raises(ConflictError):
                arena.ask(available, request_id=request)
            return multiple()
        duel = arena.ask(available, request_id=request)
        assert len({duel.left, duel.right} & offered) == 2
        assert tally(arena._asker._chooser.counts()) == self.counted()
        self.join(available or ())
        self.duels[duel.id] = duel.left, duel.right, None
        if request:
            self.requests[request] = duel.id
        return duel.id

    @rule(at=handles, key=ids, outcome=outcomes)
    def tell(self, at, key, outcome):
        if key not in self.duels or self.duels[key][2] not in (None, outcome):
            with pytest.raises(ConflictError if key in self.duels else NotFoundError):
                self.arenas[at].tell(key, outcome)
            return
        left, right, before = self.duels[key]
        receipt = self.arenas[at].tell(key, outcome)
        assert (receipt.repeated, receipt.retracted) == (before is not None, key in self.retracted)
        self.duels[key] = left, right, outcome
        if outcome != "skip":
            self.votes[key] = self.duels[key]

    @rule(target=ids, at=handles, vote=votes, key=st.sampled_from(["v1", "v2", "v3", None]))
    def record(self, at, vote, key):
        if key in self.votes and (
            vote[2] == "skip" or tally_of([vote]) != tally_of([self.votes[key]])
        ):
            with pytest.raises(ConflictError):
                self.arenas[at].record(*vote, vote_id=key)
            return key
        receipt = self.arenas[at].record(*vote, vote_id=key)
        assert receipt.repeated == (key in self.votes)
        self.join(vote[:2])
        if vote[2] != "skip":
            self.votes.setdefault(receipt.id, vote)
        return receipt.id

    @rule(at=handles, key=ids)
    def retract(self, at, key):
        if key in self.votes:
            self.arenas[at].retract(key)
            self.retracted.add(key)
        else:
            with pytest.raises(NotFoundError):
                self.arenas[at].retract(key)

    @rule(at=handles, change=st.sampled_from(["add", *STATES]), some=st.lists(names, max_size=2))
    def change_items(self, at, change, some):
        method = getattr(self.arenas[at], change)
        if change == "add":
            method(*some)
            self.join(some)
        elif set(some) <= set(self.items):
            method(*some)
            self.items |= dict.fromkeys(some, STATES[change])
        else:
            with pytest.raises(NotFoundError):
                method(*some)

    @rule(at=handles, policy=st.sampled_from([None, "uniform", "pooled-ts", "sldb-ucb"]))
    def reopen(self, at, policy):
        self.arenas[at] = wd.Arena(self.store, policy, at, name=self.arenas[at].name)
        self.policy = policy or self.policy
        assert self.arenas[1 - at].policy == self.policy

    @invariant()
    def equals_the_model(self):
        assert [(item.name, item.state) for item in self.arenas[0].items()] == [*self.items.items()]
        assert tally(self.arenas[1].counts()) == self.counted()

    def teardown(self):
        history = list(self.arenas[0].history())
        assert [(v.id, (v.left, v.right, v.outcome)) for v in history] == [*self.votes.items()]
        assert {vote.id for vote in history if vote.retracted_at} == self.retracted
        still_open = sum(outcome is None for _, _, outcome in self.duels.values())
        assert self.arenas[0].verify().open_duels == still_open


@pytest.mark.long
def test_the_arena_equals_a_simple_model(store):
    numbers = itertools.count()
    with Store(store) as shared:
        run_state_machine_as_test(
            lambda: Machine(shared, f"example-{next(numbers)}"),
            # Shrinking against a real database takes minutes.
            settings=settings(max_examples=15, stateful_step_count=30, phases=[Phase.generate]),
        )
