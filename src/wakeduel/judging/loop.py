"""`wakeduel.judge`: call a judge until the best model is decided."""

import os
import secrets
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from wakeduel.arena.storage.store import Store
from wakeduel.core.errors import WakeduelError, quoted, whole_number
from wakeduel.core.names import check_available
from wakeduel.files.answers import Answers, read_answers
from wakeduel.judging.archive import Archive
from wakeduel.judging.calls import Call, Judge, Verdict, digest, function_judge
from wakeduel.judging.contest import Contest
from wakeduel.judging.result import Judgement, Stopped, conclude
from wakeduel.models.decision import check_within
from wakeduel.standings.leaderboard import check_known

#: Gives a call's verdict, once there is one.
Awaited = Callable[[], Verdict]

MOST_WORKERS = 256
# The run ends when so many of the latest replies, out of so many, have no verdict.
_PILE, _LATEST = 15, 20


def judge(
    answers: Any,
    judge: Callable[[str, str, str], str | None],
    store: str | os.PathLike[str] | Store | None = None,
    available: Iterable[str] | None = None,
    within: float = 0.0,
    budget: int | None = None,
    workers: int = 1,
    seed: int | None = None,
) -> Judgement:
    """Find the model that the judge would put first, if it compared all pairs on all prompts.

    `answers` is a path, several, a frame or records, with a prompt, a model and an answer in each
    row. `judge(prompt, left, right)` takes three texts, and gives "left", "right" or "tie", or None
    for no verdict. This run calls it at most `budget` times, from `workers` threads. A `store`
    keeps every verdict, so that a later run with the same judge pays only for what is new.
    """
    run = Run(read_answers(answers), function_judge(judge), available, within, budget, workers)
    with run.opened(store, seed):
        return run.finish()


class Run:
    def __init__(
        self,
        answers: Answers,
        judge: Judge,
        available: Iterable[str] | None,
        within: float,
        budget: int | None,
        workers: int,
        whole_order: bool = False,
    ) -> None:
        self.answers, self.judge, self._whole_order = answers, judge, whole_order
        self.models = sorted(answers.models if available is None else check_available(available))
        check_known("available model", self.models, answers.models)
        if not any(len(prompt.answers.keys() & self.models) > 1 for prompt in answers.prompts):
            raise WakeduelError("No prompt has answers from two available models. Name another.")
        self._within = check_within(within)
        self._budget = None if budget is None else whole_number("budget", budget, 0)
        self._workers = whole_number("workers", workers, 1, MOST_WORKERS)
        #: By the call's id, those of earlier runs too.
        self.verdicts: dict[str, Verdict] = {}
        #: What this run has spent.
        self.calls = self.tokens = 0
        self._archive: Archive | None = None
        self._latest: deque[Verdict] = deque(maxlen=_LATEST)
        self._lock = threading.Lock()
        self._failure: BaseException | None = None

    @contextmanager
    def opened(self, store: Any, seed: int | None) -> Iterator[None]:
        """Take up what the store knows. Nothing is spent yet."""
        seed = secrets.randbits(64) if seed is None else whole_number("seed", seed, 0)
        shuffle, prompts = digest(seed), self.answers.prompts
        with ExitStack() as stack:
            if store is not None:
                self._archive = archive = Archive(store, self.judge, shuffle)
                stack.callback(archive.close)
                for verdict in archive.recall(prompts):
                    if verdict.call.left in self.models and verdict.call.right in self.models:
                        self.verdicts[verdict.call.id] = verdict
                shuffle = archive.shuffle
            self.contest = Contest(
                prompts, self.models, self._within, self._whole_order, shuffle, seed
            )
            self.contest.replay(self.verdicts)
            yield

    @property
    def most_calls(self) -> int:
        """That this run could still make."""
        left = 0 if self._is_done else self.contest.possible_calls - len(self.verdicts)
        return left if self._budget is None else min(left, self._budget - self.calls)

    def finish(self, progress: Callable[[], None] = lambda: None) -> Judgement:
        pool = ThreadPoolExecutor(self._workers, "wakeduel-judge")
        wait = True  # for the calls in flight, which are paid for
        try:
            stopped = self._play(pool, progress)
        except KeyboardInterrupt:
            wait = False
            raise
        finally:
            pool.shutdown(wait, cancel_futures=True)
        leader, rivals = self.contest.standing(roughly=False)
        verdicts = sorted(self.verdicts.values(), key=lambda verdict: verdict.turn)
        return conclude(
            verdicts,
            self.models,
            self.answers.notes,
            item=leader,
            rivals=rivals,
            stopped=stopped,
            within=self._within,
            judge=self.judge.name,
            calls=self.calls,
            tokens=self.tokens,
            possible_calls=self.contest.possible_calls,
            prompts=len(self.answers.prompts),
            answered=sum(leader in prompt.answers for prompt in self.answers.prompts),
            store=self._archive and self._archive.arena.location,
            arena=self._archive and self._archive.arena.name,
        )

    @property
    def _is_done(self) -> bool:
        return self.contest.decided and not self._whole_order

    def _play(self, pool: ThreadPoolExecutor, progress: Callable[[], None]) -> Stopped:
        """Replies count in the order of asking, because slow ones differ from fast ones."""
        asked: deque[list[Awaited]] = deque()
        turn = max((verdict.turn for verdict in self.verdicts.values()), default=0)
        allowed, is_spent = self.most_calls, False
        while not self._is_done:
            while len(asked) < self._workers and not is_spent and (couple := self.contest.draw()):
                asked.append([])
                for call in couple:
                    if call.id in self.verdicts:
                        asked[-1].append(partial(self.verdicts.__getitem__, call.id))
                    elif allowed:
                        allowed, turn = allowed - 1, turn + 1
                        job = partial(self._ask, call, turn)
                        # A lone worker is this thread, so the judge need not be thread-safe.
                        asked[-1].append(job if self._workers == 1 else pool.submit(job).result)
                    else:
                        is_spent = True
            if not asked:
                return "budget" if is_spent else "exhausted"
            try:
                verdicts = [awaited() for awaited in asked.popleft()]
            except CancelledError as error:
                raise self._failure or error from None
            if len(verdicts) == 2:
                self.contest.enter(verdicts)
            progress()
        return "decided"

    def _ask(self, call: Call, turn: int) -> Verdict:
        if self._failure:
            raise CancelledError
        try:
            verdict = Verdict(call, self.judge.ask(*call.texts), turn)
            if self._archive:
                self._archive.keep(verdict)
            with self._lock:
                self.verdicts[call.id] = verdict
                self.calls, self.tokens = self.calls + 1, self.tokens + verdict.reply.tokens
                self._latest.append(verdict)
                self._refuse_pile()
        except BaseException as error:
            self._failure = self._failure or error
            raise
        return verdict

    def _refuse_pile(self) -> None:
        replies = [x.reply for x in self._latest if x.reply.outcome == "skip"]
        if len(replies) >= _PILE:
            problems = Counter(reply.problem for reply in replies).most_common()
            last = replies[-1].reasoning[-200:]
            raise WakeduelError(
                f"Stopped, because {len(replies)} of the judge's last {len(self._latest)} replies "
                f"had no verdict: {', '.join(f'{n} {problem}' for problem, n in problems)}. "
                + (f"The last one ends {quoted(last, 400)}. " if last else "")
                + "Check the judge, its rubric and its limit on tokens."
            )
