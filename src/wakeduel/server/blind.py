"""The voting page's two requests. No name leaves here until the duel has its vote."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from wakeduel import Arena, Duel
from wakeduel.core.errors import ConflictError, StoreUnavailableError, WakeduelError
from wakeduel.core.votes import Outcome
from wakeduel.files.catalog import NO_PROMPT
from wakeduel.files.content import Content, UnusableFileError
from wakeduel.server.api import arenas_of
from wakeduel.server.refusals import RefusalError, log, unavailable
from wakeduel.server.schemas import ERRORS, Given
from wakeduel.server.settings import Settings

router = APIRouter(prefix="/blind/duels", tags=["voting page"], responses=ERRORS)
RandomId = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$", examples=["5f0c2a9be1d44c07"])]


class BlindRequest(Given):
    voter: RandomId
    request_id: RandomId


class BlindAnswer(Given):
    voter: RandomId
    outcome: Outcome


class BlindDuel(BaseModel):
    id: str
    question: str
    blind: bool = Field(description="False where the items have no files, and show as their names.")
    prompt: Content | None
    left: Content
    right: Content


class Reveal(BaseModel):
    """The names; a skip is no vote, and reveals none."""

    left: str | None = None
    right: str | None = None


@router.post("")
async def ask_blind(request: Request, body: BlindRequest) -> BlindDuel:
    """A duel's contents without its names. The same voter and request id give the same duel."""
    with _discretion():
        arena = await _admit(request, body.voter)
        return await arenas_of(request).write(arena, _ask, arena, request.app.state.settings, body)


@router.post("/{id}/vote")
async def vote_blind(request: Request, id: str, body: BlindAnswer) -> Reveal:
    """Answer one of this voter's blind duels."""
    with _discretion():
        arena = await _admit(request, body.voter)
        return await arenas_of(request).write(arena, _vote, arena, id, body)


async def _admit(request: Request, voter: str) -> Arena:
    state = request.app.state
    state.throttle.admit(voter, request.client.host if request.client else "")
    arena: Arena = await state.arenas.get(state.settings.arena)
    return arena


@contextmanager
def _discretion() -> Iterator[None]:
    """The arena's own messages name items and the store, so a voter gets none of them."""
    try:
        yield
    except StoreUnavailableError:
        raise unavailable("The service cannot reach its store.") from None
    except WakeduelError as error:
        log.warning("A voter could not be served: %s", error)
        raise unavailable("The service could not handle this duel. Its log says why.") from None


def _ask(arena: Arena, settings: Settings, body: BlindRequest) -> BlindDuel:
    catalog = settings.catalog
    active = [item.name for item in arena.items() if item.state == "active"]
    if (drawn := catalog.draw(active)) is None:
        message = "A duel needs two active items. This page goes on by itself once there are."
        raise RefusalError(409, "too_few_items", message)
    prompt, available = drawn
    # All that makes a duel blind is in the store, so any worker can serve it, after any restart.
    metadata = {"blind": True, "voter": body.voter} | ({"prompt": prompt} if prompt else {})
    stale = RefusalError(409, "stale", "This duel is closed or withdrawn. Use a new request id.")
    try:
        request_id = f"blind:{body.voter}:{body.request_id}"
        duel = arena.ask(available, request_id=request_id, metadata=metadata)
    except ConflictError:  # paused this very moment
        raise stale from None
    if duel.outcome is not None or not _is_blind(duel, body.voter):
        raise stale
    prompt = str((duel.metadata or {}).get("prompt", NO_PROMPT))
    if not all(name in active and catalog.offers(name, prompt) for name in (duel.left, duel.right)):
        raise stale
    try:
        left, right = catalog.content(duel.left, prompt), catalog.content(duel.right, prompt)
    except UnusableFileError as error:
        log.warning("Cannot show %r or %r for %r: %s.", duel.left, duel.right, prompt, error)
        raise stale from None
    return BlindDuel(
        id=duel.id,
        question=settings.question,
        blind=catalog.root is not None,
        prompt=catalog.wording(prompt),
        left=left,
        right=right,
    )


def _vote(arena: Arena, duel_id: str, body: BlindAnswer) -> Reveal:
    try:
        known = _is_blind(arena.duel(duel_id), body.voter)
    except StoreUnavailableError:
        raise
    except WakeduelError:
        known = False
    if not known:
        raise RefusalError(404, "not_found", "The service does not know that duel.")
    try:
        receipt = arena.tell(duel_id, body.outcome)
    except ConflictError:
        message = "You had already answered that duel, and your first answer stands."
        raise RefusalError(409, "conflict", message) from None
    return Reveal() if body.outcome == "skip" else Reveal(left=receipt.left, right=receipt.right)


def _is_blind(duel: Duel, voter: str) -> bool:
    metadata = duel.metadata or {}
    return metadata.get("blind") is True and metadata.get("voter") == voter
