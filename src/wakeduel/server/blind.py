"""The voting page's requests. No name leaves here until the duel has its vote."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from wakeduel import Arena, Duel
from wakeduel.core.context import LENGTH
from wakeduel.core.errors import ConflictError, NotFoundError, printable
from wakeduel.core.votes import Outcome
from wakeduel.files.catalog import NO_PROMPT, Catalog
from wakeduel.files.content import UnusableFileError
from wakeduel.server.api import arenas_of
from wakeduel.server.arenas import in_thread
from wakeduel.server.refusals import RefusalError, discretion, log
from wakeduel.server.schemas import ERRORS, Given
from wakeduel.server.settings import Settings
from wakeduel.server.showing import Shown, show
from wakeduel.server.turns import Past, request_prefix, second_try

router = APIRouter(prefix="/blind", tags=["voting page"], responses=ERRORS)
RandomId = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$", examples=["5f0c2a9be1d44c07"])]
#: So much of a voter's id follows their name, and is their completion code.
_SHORT_ID = 8
# A prompt without an id goes by its text, which need not be stored twice.
_LONGEST_IN_METADATA = 500


class Voter(Given):
    voter: RandomId


class BlindRequest(Voter):
    request_id: RandomId
    name: str | None = Field(None, max_length=80, description="The voter's, under `--ask-name`.")


class BlindAnswer(Voter):
    outcome: Outcome
    reveal: bool = Field(True, description="With false, the answer holds no names.")


class Progress(BaseModel):
    votes: int = Field(description="This voter's, without skips and those that they undid.")
    quota: int | None
    code: str | None = Field(description="The completion code, once the quota is reached.")


class BlindDuel(BaseModel):
    id: str
    question: str
    blind: bool = Field(description="False where the items have no files, and show as their names.")
    prompt: Shown | None
    left: Shown
    right: Shown
    reveal: bool = Field(description="Whether a page should show the names after the vote.")
    repeat: bool = Field(description="Whether the voter has had every pair, and so this one too.")
    progress: Progress


class Reveal(BaseModel):
    """The names; a skip is no vote, and reveals none. Nor does anything under `--no-reveal`."""

    left: str | None = None
    right: str | None = None


class Undone(BaseModel):
    request_id: str = Field(description="Ask with this to get the same duel again.")


@router.post("/duels", response_model_exclude_unset=True)
async def ask_blind(request: Request, body: BlindRequest) -> BlindDuel:
    """A duel's contents without its names. The same voter and request id give the same duel."""
    with discretion():
        arena = await _admit(request, body.voter)
        return await arenas_of(request).write(
            arena, deal_duel, arena, request.app.state.settings, body
        )


@router.post("/duels/{id}/vote")
async def vote_blind(request: Request, id: str, body: BlindAnswer) -> Reveal:
    """Answer one of this voter's blind duels."""
    with discretion():
        arena, settings = await _admit(request, body.voter), request.app.state.settings
        return await arenas_of(request).write(arena, take_vote, arena, settings, id, body)


@router.post("/duels/{id}/undo")
async def undo_blind(request: Request, id: str, body: Voter) -> Undone:
    """Retract this voter's vote, or take back a skip, so that they can answer again."""
    with discretion():
        arena = await _admit(request, body.voter)
        return await arenas_of(request).write(arena, _undo, arena, id, body.voter)


@router.post("/progress")
async def progress_blind(request: Request, body: Voter) -> Progress:
    """How far this voter has come."""
    with discretion():
        past = await in_thread(Past, await _admit(request, body.voter), body.voter)
        return _progress(request.app.state.settings, past, body.voter)


async def _admit(request: Request, voter: str) -> Arena:
    state = request.app.state
    state.throttle.admit(voter, request.client.host if request.client else "")
    arena: Arena = await state.arenas.get(state.settings.arena)
    return arena


def deal_duel(arena: Arena, settings: Settings, body: BlindRequest) -> BlindDuel:
    catalog, past = settings.catalog, Past(arena, body.voter)
    _check_quota(settings, past)
    active = [item.name for item in arena.items() if item.state == "active"]
    duel, past = _find_or_draw(arena, settings, body, past, active)
    prompt = duel.prompt or NO_PROMPT
    if duel.outcome is not None or not _is_blind(duel, body.voter):
        raise _stale()
    if not all(name in active and catalog.offers(name, prompt) for name in (duel.left, duel.right)):
        raise _stale()
    try:
        left, right = catalog.content(duel.left, prompt), catalog.content(duel.right, prompt)
    except UnusableFileError as error:
        log.warning("Cannot show %r or %r for %r: %s.", duel.left, duel.right, prompt, error)
        raise _stale() from None
    wording = catalog.wording(prompt)
    return BlindDuel(
        id=duel.id,
        question=settings.question,
        blind=bool(catalog.answers),
        prompt=None if wording is None else show(settings, duel, "prompt", wording),
        left=show(settings, duel, "left", left),
        right=show(settings, duel, "right", right),
        reveal=settings.reveal is True,
        repeat=any(second_try(other.id) not in past.duels for other in past.earlier(duel)),
        progress=_progress(settings, past, body.voter),
    )


def _find_or_draw(
    arena: Arena, settings: Settings, body: BlindRequest, past: Past, active: list[str]
) -> tuple[Duel, Past]:
    """The request's duel, and the voter's past with that in it."""
    request_id = body.request_id
    while True:
        # A mark that no request id holds: the duel that replaces one that came twice.
        while f"{request_id}+" in past.duels:
            request_id += "+"
        if (turn := past.next_turn(settings.catalog, active)) is None:
            message = "A duel needs two active items. This page goes on by itself once there are."
            raise RefusalError(409, "too_few_items", message)
        if duel := past.duels.get(request_id):
            return duel, past
        # All that makes a duel blind is in the store, so any worker can serve it.
        metadata = {"blind": True, "voter": body.voter}
        if 0 < len(turn.prompt) <= _LONGEST_IN_METADATA:
            metadata["prompt"] = turn.prompt
        try:
            duel = arena.ask(
                turn.available,
                avoid=turn.avoid,
                request_id=request_prefix(body.voter) + request_id,
                metadata=metadata,
                voter=_signature(settings, body),
                prompt=turn.prompt or None,
                labels=settings.catalog.labels.get(turn.prompt),
            )
        except ConflictError as error:  # most likely, paused this very moment
            log.warning("A voter's duel was withdrawn: %s", error)
            raise _stale() from None
        known, past = {other.id for other in past.duels.values()}, Past(arena, body.voter)
        if all(other.id in known for other in past.earlier(duel)):
            return duel, past
        request_id += "+"  # another tab got this very pair a moment ago


def _stale() -> RefusalError:
    return RefusalError(409, "stale", "This duel is closed or withdrawn. Use a new request id.")


def _signature(settings: Settings, body: BlindRequest) -> str:
    """What the vote keeps as its voter. Two people of one name stay apart."""
    if not settings.ask_name:
        return body.voter
    if not (name := printable(" ".join((body.name or "").split()))):
        raise RefusalError(409, "name_needed", "This study asks for your name.")
    return f"{name[:200]} ({body.voter[:_SHORT_ID]})"


def _progress(settings: Settings, past: Past, voter: str) -> Progress:
    code = settings.completion_code or voter[:_SHORT_ID]
    finished = _is_finished(settings, past)
    return Progress(votes=past.votes, quota=settings.quota, code=code if finished else None)


def _is_finished(settings: Settings, past: Past) -> bool:
    return settings.quota is not None and past.votes >= settings.quota


def _check_quota(settings: Settings, past: Past) -> None:
    if _is_finished(settings, past):
        raise RefusalError(409, "finished", "You have cast all the votes that this study asks for.")


def take_vote(arena: Arena, settings: Settings, duel_id: str, body: BlindAnswer) -> Reveal:
    duel = _own_duel(arena, duel_id, body.voter)
    if settings.quota and duel.outcome is None:
        _check_quota(settings, Past(arena, body.voter))
    try:
        try:
            arena.tell(duel_id, body.outcome, features=_lengths(settings.catalog, duel))
        except ConflictError:  # the arena may know a length of another form
            arena.tell(duel_id, body.outcome)
    except ConflictError:
        message = "You had already answered that duel, and your first answer stands."
        raise RefusalError(409, "conflict", message) from None
    if body.outcome == "skip" or not body.reveal or settings.reveal is False:
        return Reveal()
    return Reveal(left=duel.left, right=duel.right)


def _lengths(catalog: Catalog, duel: Duel) -> dict[str, list[int]] | None:
    """In characters, where both answers are texts."""
    with suppress(KeyError, UnusableFileError):
        prompt, names = duel.prompt or NO_PROMPT, (duel.left, duel.right)
        if all(catalog.is_text(name, prompt) for name in names):
            return {LENGTH: [len(catalog.content(name, prompt).value) for name in names]}
    return None


def _undo(arena: Arena, duel_id: str, voter: str) -> Undone:
    duel = _own_duel(arena, duel_id, voter)
    if duel.outcome is None:
        raise RefusalError(409, "conflict", "That duel has no vote to undo.")
    if duel.outcome != "skip":
        arena.retract(duel_id, reason="undone by the voter")
    arena.ask_again(duel_id, request_id=request_prefix(voter) + second_try(duel_id))
    return Undone(request_id=second_try(duel_id))


def _own_duel(arena: Arena, duel_id: str, voter: str) -> Duel:
    with suppress(NotFoundError):
        if _is_blind(duel := arena.duel(duel_id), voter):
            return duel
    raise RefusalError(404, "not_found", "The service does not know that duel.")


def _is_blind(duel: Duel, voter: str) -> bool:
    metadata = duel.metadata or {}
    return metadata.get("blind") is True and metadata.get("voter") == voter
