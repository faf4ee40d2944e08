"""Asking, at the start, whether what has been edited is still what its votes were cast on."""

from collections.abc import Callable, Sequence
from functools import partial

from wakeduel import Arena, Edit
from wakeduel.core.errors import WakeduelError, counted, quoted
from wakeduel.core.names import listed, named
from wakeduel.server.settings import Settings

#: Takes a sentence on what has changed, and says whether that is still the same thing.
IsSame = Callable[[str], bool]
_QUESTION = ("", "")
# More are one question together.
_ASKED_SINGLY = 10


def settle_edits(
    arena: Arena, settings: Settings, is_same: IsSame | None, notify: Callable[[str], None]
) -> None:
    """Nothing changes until every edit has its answer."""
    contents = settings.catalog.digests() | {_QUESTION: settings.question or ""}
    before, said = arena.contents(), list[str]()
    unchecked = _voted_on_unseen(arena, settings, {item for item, _ in before})
    describe = partial(_describe, before.get(_QUESTION), settings.question)

    def choose_new(edits: Sequence[Edit]) -> list[Edit]:
        if is_same is None:
            retract = "To retract them for good, give --edited new. "
            raise WakeduelError(
                f"{describe(edits)}\nIf it is the same thing, as after fixing a typo, keep those "
                f"votes with --edited same. {'' if any(map(_is_question, edits)) else retract}"
                "To leave them be and start another leaderboard, give --arena NAME."
            )
        new: list[Edit] = []
        for some in _questions(edits):
            if is_same(describe(some)):
                said.append(f"{describe(some)} The votes still count.")
            elif _is_question(some[0]):
                raise WakeduelError(
                    f"{describe(some)} A new question needs a leaderboard of its own: "
                    "give --arena NAME. Nothing was changed."
                )
            else:
                said.append(f"{describe(some)} The votes are retracted.")
                new += some
        return new

    arena.set_contents(contents, choose_new)
    if unchecked:
        said.append(
            f"The arena has votes on {listed(unchecked)}, and no record of what voters saw. They "
            "count for the items as they are now. If one has changed: wakeduel arena changed"
        )
    for sentence in said:
        notify(sentence)


def _voted_on_unseen(arena: Arena, settings: Settings, recorded: set[str]) -> list[str]:
    if not settings.catalog.answers or not (unseen := settings.catalog.names - recorded):
        return []
    counts = arena.counts()
    return sorted(unseen & {counts.items[at] for at in {*counts.first, *counts.second}})


def _is_question(edit: Edit) -> bool:
    return not edit.item and not edit.prompts


def _questions(edits: Sequence[Edit]) -> list[list[Edit]]:
    singly = [[edit] for edit in edits if not edit.item or len(edits) <= _ASKED_SINGLY]
    return singly + [list(edits[len(singly) :])] * (len(singly) < len(edits))


def _describe(old: str | None, new: str | None, edits: Sequence[Edit]) -> str:
    lines = []
    for edit in edits[:_ASKED_SINGLY]:
        since = f"since {counted(edit.votes, 'vote')} on it"
        if _is_question(edit):
            was, now = (quoted(text, 200) if text else "the default one" for text in (old, new))
            lines.append(f"The question has changed {since}, from {was} to {now}.")
        elif not edit.item:
            lines.append(f"The wording of {listed(edit.prompts)} has changed {since}.")
        elif edit.prompts:
            answer = f"The answer of {named(edit.item)} to {listed(edit.prompts)}"
            lines.append(f"{answer} has changed {since}.")
        else:
            lines.append(f"The item {named(edit.item)} has changed {since}.")
    if more := edits[_ASKED_SINGLY:]:
        lines.append(f"And {counted(len(more), 'more item')}: {listed([x.item for x in more])}.")
    return "\n".join(lines)
