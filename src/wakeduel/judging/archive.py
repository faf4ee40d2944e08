"""A judge's verdicts in an arena of its own, so that none is paid for twice."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from wakeduel.arena.arena import Arena
from wakeduel.arena.records import Duel, Vote
from wakeduel.arena.storage import queries
from wakeduel.arena.storage.arena_row import read_head
from wakeduel.arena.storage.roster import Roster
from wakeduel.arena.storage.store import Store
from wakeduel.arena.values import new_id
from wakeduel.core.context import LENGTH
from wakeduel.files.answers import Prompt
from wakeduel.files.texts import as_label, storable
from wakeduel.judging.calls import Call, Judge, Reply, Verdict

_OUTDATED = "An answer or its prompt has changed since this verdict."
# Escaped as JSON, this much still fits into a vote's metadata.
_LONGEST_REASONING = 14_000


class Archive:
    def __init__(self, store: str | os.PathLike[str] | Store, judge: Judge, shuffle: str) -> None:
        #: Fixes the order of every urn. `recall` replaces it by that of an earlier run.
        self.shuffle = shuffle
        self._judge, self._owns_store = judge, not isinstance(store, Store)
        self._store = store if isinstance(store, Store) else Store(store)
        name = re.sub(r"[^A-Za-z0-9.]+", "-", judge.name)[-40:].strip("-.") or "judge"
        self.arena = Arena(self._store, name=f"{name}-{judge.fingerprint[:12]}")

    def close(self) -> None:
        if self._owns_store:
            self._store.close()

    def recall(self, prompts: Sequence[Prompt]) -> Iterator[Verdict]:
        """The verdicts on these very answers. Those on earlier answers stop counting."""
        by_label = defaultdict(list)  # two prompts may differ only in what a label drops
        for prompt in prompts:
            by_label[as_label(prompt.id)].append(prompt)
        found: dict[str, tuple[Verdict, bool]] = {}
        for entry, notes in self._entries():
            self.shuffle, pair = notes["shuffle"], (entry.left, entry.right)
            alike = by_label[entry.prompt or ""]
            if not (calls := [Call(x, *pair) for x in alike if x.answers.keys() >= set(pair)]):
                continue
            reply = Reply(entry.outcome or "skip", *(notes[name] for name in Reply._fields[1:]))
            retracted = isinstance(entry, Vote) and entry.retracted_at is not None
            outdated = isinstance(entry, Vote) and entry.retraction_reason == _OUTDATED
            if retracted and not outdated:
                reply = reply._replace(outcome="skip", problem="retracted")
            if call := next((x for x in calls if x.id == notes["call"]), None):
                found[call.id] = Verdict(call, reply, notes["turn"]), outdated
            elif isinstance(entry, Vote) and not retracted:
                self.arena.retract(entry.id, reason=_OUTDATED)
        for verdict, outdated in found.values():
            if outdated:  # the answer has been changed back
                self.keep(verdict)
            yield verdict

    def keep(self, verdict: Verdict) -> None:
        call, reply, turn = verdict
        _, *answers = call.texts
        self.arena.record(
            call.left,
            call.right,
            reply.outcome,
            vote_id=new_id(),
            voter=as_label(self._judge.name),
            prompt=as_label(call.prompt.id),
            labels={name: as_label(x) for name, x in call.prompt.labels.items()},
            features={LENGTH: [len(answer) for answer in answers]},
            metadata={
                "labelled_by": "model",
                "reasoning": storable(reply.reasoning[-_LONGEST_REASONING:]),
                "problem": reply.problem,
                "tokens": reply.tokens,
                "call": call.id,
                "turn": turn,
                "shuffle": self.shuffle,
            },
        )

    def _entries(self) -> Iterator[tuple[Vote | Duel, Mapping[str, Any]]]:
        with self._store.reading() as connection:
            head = read_head(self._store, connection, self.arena.name)
            names = Roster().catch_up(connection, head).names
            skips = queries.skipped_duels(connection, head.id, names)
        entries: list[tuple[Vote | Duel, Mapping[str, Any] | None]] = [
            *((duel, duel.skip_metadata) for duel in skips),
            *((vote, vote.metadata) for vote in self.arena.history()),
        ]
        # People may have voted in the same arena.
        return ((entry, notes) for entry, notes in entries if notes and "shuffle" in notes)
