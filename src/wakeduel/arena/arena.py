"""`wakeduel.Arena`: ask and tell, from any number of threads and processes."""

import os
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, Self, Unpack

from sqlalchemy import Connection

from wakeduel.arena import settings, voting
from wakeduel.arena.asking import Asker, Question, ask_again, check_pairs
from wakeduel.arena.context import Features, Labels, check_context, check_time, check_voter
from wakeduel.arena.records import (
    Duel,
    Imported,
    Item,
    KnownContext,
    Receipt,
    State,
    Verified,
    Vote,
)
from wakeduel.arena.snapshot import Snapshot
from wakeduel.arena.storage import queries, verifying
from wakeduel.arena.storage.arena_row import Head, Roster, create_head, read_head
from wakeduel.arena.storage.ledger import Ledger
from wakeduel.arena.storage.location import locate
from wakeduel.arena.storage.store import Store
from wakeduel.arena.storage.writer import Writer
from wakeduel.arena.transfer import exporting
from wakeduel.arena.values import (
    Metadata,
    check_arena_name,
    check_names,
    check_short_text,
    encode_metadata,
    new_id,
)
from wakeduel.core.counts import Counts
from wakeduel.core.errors import NotFoundError, WakeduelError, quoted, refuse_url, whole_number
from wakeduel.core.names import check_available, check_name, warn_of
from wakeduel.core.views import ViewKeywords
from wakeduel.core.votes import check_outcome
from wakeduel.policies.registry import (
    DEFAULT_POLICY,
    POLICY_NAMES,
    AnySpec,
    any_policy,
    parse_policy,
)

if TYPE_CHECKING:
    from wakeduel.policies.own import OwnPolicyFactory
    from wakeduel.standings.answer import Best
    from wakeduel.standings.leaderboard import Leaderboard

Progress = Callable[[float], None]


class Arena:
    """Duels and votes, kept in an SQLite file or a PostgreSQL database.

    `store` is a path or a URL, and holds many arenas by `name`. A `policy`, `goal` or `half_life`
    replaces the one that the arena remembers. A `seed` makes the choices repeatable. With
    `create=False`, a missing store or arena is an error. With `lazy`, the store is not touched
    until a valid call needs it. When a method returns, its change is on the disk.
    """

    def __init__(
        self,
        store: str | os.PathLike[str] | Store,
        policy: "str | OwnPolicyFactory | None" = None,
        seed: int | None = None,
        *,
        name: str = "default",
        create: bool = True,
        lazy: bool = False,
        goal: str | None = None,
        half_life: str | float | None = None,
    ) -> None:
        self.name = check_arena_name(name)
        #: The store's path or URL, without a password.
        self.location = store.location if isinstance(store, Store) else locate(store).label
        #: Whether this object made the arena.
        self.created = False
        self._seed = None if seed is None else whole_number("seed", seed, 0)
        self._specs: dict[str, AnySpec] = {}
        self._opening = store, None if policy is None else self._policy_text(policy), create
        self._first_settings = settings.check_settings(goal, half_life)
        self._own_asker: Asker | None = None
        self._first_call = threading.Lock()
        self._snapshot: Snapshot | None = None
        self._taking_snapshot = threading.Lock()
        if not lazy:
            self._own_asker = self._open()

    def __repr__(self) -> str:
        return f"Arena({self.location!r}, name={self.name!r})"

    def __reduce__(self) -> NoReturn:
        raise WakeduelError("An Arena cannot be pickled. Open the same store in each process.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the connections. No vote depends on this."""
        if self._own_asker and self._store is not self._opening[0]:
            self._store.close()

    @property
    def policy(self) -> str:
        with self._reading() as (_, head):
            return head.policy

    def set_policy(self, policy: "str | OwnPolicyFactory") -> None:
        """Change the policy, for every process. It starts from all the votes so far."""
        text = self._policy_text(policy)
        self._writer.submit(lambda ledger: ledger.set_policy(text))

    @property
    def settings(self) -> dict[str, str | None]:
        """The `goal` and the `half_life`."""
        with self._reading() as (_, head):
            return settings.decode(head.settings)._asdict()

    def configure(self, *, goal: str | None = None, half_life: str | float | None = None) -> None:
        """Change the goal or the half-life, for every process. "none" ends the fading."""
        changes = settings.check_settings(goal, half_life)
        self._writer.submit(lambda ledger: ledger.set_settings(changes))

    def version(self) -> int:
        """A number that rises whenever the votes, the items, the policy or the settings change."""
        with self._reading() as (_, head):
            return head.version

    def ask(
        self,
        available: Iterable[str] | None = None,
        *,
        avoid: Iterable[Collection[str]] = (),
        request_id: str | None = None,
        metadata: Metadata | None = None,
        policy: "str | OwnPolicyFactory | None" = None,
        voter: str | int | None = None,
        prompt: str | int | None = None,
        labels: Labels | None = None,
        features: Features | None = None,
    ) -> Duel:
        """Store and return a duel of two of the `available` items, or of the active ones.

        New names join; paused and retired items are passed over. A repeated `request_id` returns
        the duel that it got the first time. A `policy` replaces the arena's, unless the ask fails.
        Its vote inherits the `voter`, `prompt`, `labels` and `features`. A pair that is in `avoid`
        comes only if there is no other.
        """
        names = None if available is None else check_available(available)
        if names and len(names) < 2:
            raise WakeduelError(
                f"A duel needs two different items, but only {quoted(names[0])} is available."
            )
        request = None if request_id is None else check_short_text("request_id", request_id)
        given = None if policy is None else self._policy_text(policy)
        text = encode_metadata(metadata)
        context = check_context(voter, prompt, labels, features, metadata)
        duel = self._asker.ask(Question(names, request, text, given, context, check_pairs(avoid)))
        warn_of(duel.warnings)
        return duel

    def ask_again(self, duel_id: str, *, request_id: str | None = None) -> Duel:
        """A new duel with that one's sides, metadata and context, as after a retracted slip."""
        wanted = queries.possible_id("duel", duel_id)
        request = None if request_id is None else check_short_text("request_id", request_id)
        return self._writer.submit(lambda ledger: ask_again(ledger, wanted, request))

    def requested(self, prefix: str) -> dict[str, Duel]:
        """The duels whose `request_id` starts with this, by that id, oldest first."""
        start = check_short_text("The prefix", prefix)
        with self._reading() as (connection, head):
            rows = queries.all_requested(connection, head.id, start)
            names = Roster().catch_up(connection, head).names
        return {str(row.request_id): queries.as_duel(row, names) for row in rows}

    def duel(self, duel_id: str) -> Duel:
        """A duel that was asked, with its outcome if it has one."""
        wanted = queries.possible_id("duel", duel_id)
        with self._reading() as (connection, head):
            return queries.named_duel(connection, head.id, wanted)

    def tell(
        self,
        duel_id: str,
        outcome: str,
        *,
        metadata: Metadata | None = None,
        voter: str | int | None = None,
        prompt: str | int | None = None,
        labels: Labels | None = None,
        features: Features | None = None,
    ) -> Receipt:
        """Answer a duel with "left", "right", "tie" or "skip". A repeat is harmless.

        The `voter`, `prompt`, `labels` and `features` add to the duel's, or replace them by name.
        """
        told, text = check_outcome(outcome), encode_metadata(metadata)
        answer = voting.Answer(told, text, check_context(voter, prompt, labels, features, metadata))
        wanted = queries.possible_id("duel", duel_id)
        return self._writer.submit(lambda ledger: voting.tell(ledger, wanted, answer))

    def record(
        self,
        left: str,
        right: str,
        outcome: str,
        *,
        vote_id: str | None = None,
        metadata: Metadata | None = None,
        voter: str | int | None = None,
        prompt: str | int | None = None,
        labels: Labels | None = None,
        features: Features | None = None,
        time: date | str | None = None,
    ) -> Receipt:
        """Add a vote that the arena did not ask for. With a `vote_id`, a repeat is harmless.

        `labels` are texts by name. Each of the `features` is a number, or the left item's and the
        right's. `time` is when the vote was cast, by default now; without a zone it is in UTC.
        """
        sides = voting.check_sides(left, right)
        told, text = check_outcome(outcome), encode_metadata(metadata)
        context = check_context(voter, prompt, labels, features, metadata)
        answer = voting.Answer(told, text, context, None if time is None else check_time(time))
        key = new_id() if vote_id is None else check_short_text("vote_id", vote_id)
        receipt = self._writer.submit(lambda ledger: voting.record(ledger, key, *sides, answer))
        warn_of(receipt.warnings)
        return receipt

    def retract(self, vote_id: str, *, reason: str | None = None) -> Vote:
        """Stop counting a vote, for good. It stays in the history. A duel's vote has its id."""
        wanted = queries.possible_id("vote", vote_id)
        why = voting.check_reason(reason)
        return self._writer.submit(lambda ledger: voting.retract(ledger, wanted, why))

    def retract_voter(self, voter: str | int, *, reason: str | None = None) -> int:
        """Retract all of one voter's votes, in one transaction. Returns how many still counted."""
        wanted, why = check_voter(voter), voting.check_reason(reason)
        return self._writer.submit(lambda ledger: voting.retract_voter(ledger, wanted, why))

    def items(self) -> list[Item]:
        """Every item with its state, in the order in which they joined."""
        with self._reading() as (connection, head):
            return [Item(*entry) for entry in Roster().catch_up(connection, head).states.items()]

    def add(self, *names: str) -> None:
        """Add items. One that is there already keeps its state."""
        checked = check_names(names)
        warn_of(self._writer.submit(lambda ledger: ledger.join(checked)))

    def pause(self, *names: str) -> None:
        """Stop offering items for now. They keep their votes."""
        self._set_state(names, "paused")

    def resume(self, *names: str) -> None:
        """Offer paused or retired items again."""
        self._set_state(names, "active")

    def retire(self, *names: str) -> None:
        """Stop offering items that are not expected back. They keep their votes."""
        self._set_state(names, "retired")

    def mark_changed(self, name: str, *, time: date | str | None = None) -> int:
        """Retract an item's votes from before `time`, or all so far. Returns how many."""
        item, moment = check_name(name), None if time is None else check_time(time)
        return self._writer.submit(lambda ledger: voting.mark_changed(ledger, item, moment))

    def counts(self) -> Counts:
        """Who beat whom, over all items."""
        return self._current().counts

    def context(self) -> KnownContext:
        """The names of the votes' labels and features, and whether they have times."""
        return self._current().known_context()

    def leaderboard(
        self, *, anchor: str | None = None, **view: Unpack[ViewKeywords]
    ) -> "Leaderboard":
        """As `wakeduel.rank` gives for the same votes and view."""
        snapshot = self._current()
        return snapshot.leaderboard(anchor, snapshot.view(view))

    def best(
        self,
        available: Iterable[str] | None = None,
        within: float = 0.0,
        goal: str | None = None,
        **view: Unpack[ViewKeywords],
    ) -> "Best":
        """The best of the `available` items, or of the active ones, and how sure that is."""
        snapshot = self._current()
        return snapshot.best(available, within, goal, snapshot.view(view))

    def history(self, *, last: int | None = None) -> Iterator[Vote]:
        """The votes so far, or the `last` few: oldest first, retracted ones too."""
        return self._history(None if last is None else whole_number("last", last, 0))

    def export_text(self, form: str = "csv") -> Iterator[str]:
        """The history as chunks of "csv" or "jsonl"."""
        return exporting.as_text(self._history(), form)

    def export(
        self,
        path: str | os.PathLike[str],
        form: str | None = None,
        *,
        progress: Progress | None = None,
    ) -> None:
        """Write the history to a .csv or .jsonl file, gzipped if the name ends in .gz."""
        if not isinstance(path, str | os.PathLike):
            raise WakeduelError(f"Export to a file's path, not to {type(path).__name__}.")
        refuse_url(path)
        exporting.write_file(self._history(progress=progress), Path(path), form)

    def import_votes(
        self,
        source: object,
        *,
        overlap: str | None = None,
        progress: Progress | None = None,
        **reading: Any,
    ) -> Imported:
        """Add the votes of anything that `wakeduel.rank` reads: all of them, or none.

        Votes that were imported before are not added again. Where the arena cannot tell whether
        rows are old, it asks for `overlap`: "skip" if they are, "add" if every row is a new vote.
        """
        from wakeduel.arena.transfer import importing, sources
        from wakeduel.files.reading import Reading

        read = sources.read_source(source, Reading.from_keywords(**reading), overlap)
        # A transaction of its own, because a conflict may turn up after rows have been written.
        with self._store.writing() as connection:
            head = read_head(self._store, connection, self.name, lock=True)
            return importing.import_source(Ledger(connection, head, Roster()), read, progress)

    def verify(self) -> Verified:
        """Recompute the counts from the votes. Raises an error that lists what does not match."""
        with self._reading() as (connection, head):
            return verifying.verify(connection, head)

    def warm_up(self) -> None:
        """Compile now what the first `ask` and `best` would wait for."""
        from wakeduel.policies.chooser import warm_up
        from wakeduel.standings.best import find_best

        if (policy := self.policy).partition(":")[0] in POLICY_NAMES:
            warm_up(parse_policy(policy).for_goal(self._current().settings.goal))
        find_best(Counts.from_pairs("abc", [0, 1], [1, 2], [2, 1], [1, 0], [0, 1]))

    @property
    def _asker(self) -> Asker:
        if self._own_asker is None:
            with self._first_call:
                self._own_asker = self._own_asker or self._open()
        elif (writer := self._own_asker.writer).process != os.getpid():
            # A fork left the parent's threads behind.
            self._own_asker = Asker(Writer(writer.store, self.name), self._seed, self._specs)
        return self._own_asker

    @property
    def _writer(self) -> Writer:
        return self._asker.writer

    @property
    def _store(self) -> Store:
        return self._asker.writer.store

    def _policy_text(self, policy: "str | OwnPolicyFactory") -> str:
        spec = any_policy(policy)
        self._specs[spec.text] = spec
        return spec.text

    @contextmanager
    def _reading(self) -> Iterator[tuple[Connection, Head]]:
        with self._store.reading() as connection:
            yield connection, read_head(self._store, connection, self.name)

    def _open(self) -> Asker:
        given, policy, create = self._opening
        with ExitStack() as on_failure:
            store = given if isinstance(given, Store) else Store(given, create=create)
            if store is not given:
                on_failure.callback(store.close)
            try:
                with store.reading() as connection:
                    remembered = read_head(store, connection, self.name).policy
            except NotFoundError:
                if not create:
                    raise
                self.created = create_head(store, self.name, policy or DEFAULT_POLICY)
                remembered = (self.created and policy) or ""
            writer = Writer(store, self.name)
            if policy and policy != remembered:
                writer.submit(lambda ledger: ledger.set_policy(policy))
            if self._first_settings:
                writer.submit(lambda ledger: ledger.set_settings(self._first_settings))
            on_failure.pop_all()
        return Asker(writer, self._seed, self._specs)

    def _set_state(self, names: Iterable[str], state: State) -> None:
        checked = check_names(names)
        self._writer.submit(lambda ledger: ledger.set_state(checked, state))

    def _current(self) -> Snapshot:
        earlier = self._snapshot  # taken first, so that only a restore can make it the newer
        # In this order, because a fork waits for transactions, and must not copy a held lock.
        with self._reading() as (connection, head), self._taking_snapshot:
            for snapshot in (self._snapshot, earlier):
                if snapshot and snapshot.key == (head.version, self._store.interruptions):
                    return snapshot
            self._snapshot = Snapshot(self._store, connection, head, earlier)
            return self._snapshot

    def _history(self, last: int | None = None, progress: Progress | None = None) -> Iterator[Vote]:
        with self._reading() as (connection, head):
            names = Roster().catch_up(connection, head).names
        return queries.history(self._store, head, names, last, progress)
