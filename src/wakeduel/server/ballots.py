"""The bodies of the voting page's requests, and of their answers."""

from typing import Annotated

from pydantic import BaseModel, Field

from wakeduel.core.rankings import MAX_SIZE
from wakeduel.core.votes import Outcome
from wakeduel.server.schemas import Given, Name, is_none
from wakeduel.server.showing import Shown

RandomId = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$", examples=["5f0c2a9be1d44c07"])]
Position = Annotated[int, Field(ge=0, strict=True)]


class Voter(Given):
    voter: RandomId


class BlindRequest(Voter):
    request_id: RandomId
    name: str | None = Field(None, max_length=80, description="The voter's, under `--ask-name`.")
    size: int = Field(
        default=2,
        ge=2,
        le=MAX_SIZE,
        strict=True,
        description="The most items that the caller can show. It gets no more than `--size`.",
    )
    segment: Name | None = Field(
        default=None, description="One of `--segment`, or one that the arena has.", examples=[None]
    )


class BlindAnswer(Voter):
    """Either an `outcome` or a `ranking`."""

    outcome: Outcome | None = Field(None, description="Of more than two items, only `skip`.")
    ranking: list[Position] | None = Field(
        default=None, description="The first places, best first, as positions in `items` from 0."
    )
    worst: Position | None = Field(default=None, description="The position of the worst.")
    reveal: bool = Field(True, description="With false, the answer holds no names.")


class Progress(BaseModel):
    votes: int = Field(description="This voter's, without skips and those that they undid.")
    quota: int | None
    code: str | None = Field(description="The completion code, once the quota is reached.")


class BlindDuel(BaseModel):
    """A pair has `left` and `right`. A larger duel has `items` and `worst` in their place."""

    id: str
    question: str
    blind: bool = Field(description="False where the items have no files, and show as their names.")
    prompt: Shown | None
    left: Shown | None = None
    right: Shown | None = None
    items: list[Shown] | None = None
    worst: bool = Field(default=False, description="Whether to ask for the worst too.")
    reveal: bool = Field(description="Whether a page should show the names after the vote.")
    repeat: bool = Field(description="Whether the voter has had every duel, and so this one too.")
    progress: Progress


class Reveal(BaseModel):
    """The names; a skip is no vote, and reveals none. Nor does anything under `--no-reveal`."""

    left: str | None = None
    right: str | None = None
    items: list[str] | None = Field(
        default=None, exclude_if=is_none, description="If more than two."
    )


class Undone(BaseModel):
    request_id: str = Field(description="Ask with this to get the same duel again.")
