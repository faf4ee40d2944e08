"""`wakeduel arena ask`, `tell`, `record`, `retract` and `history`."""

from typing import TYPE_CHECKING, Annotated

import typer

from wakeduel.cli.arena.flags import (
    ArenaFlag,
    AvailableFlag,
    ItemsArgument,
    PolicyFlag,
    StoreArgument,
    announcing_newcomers,
    item_names,
    open_arena,
)
from wakeduel.cli.terminal import JsonFlag, notify, show, show_json
from wakeduel.core.errors import printable
from wakeduel.core.names import named
from wakeduel.core.votes import check_outcome

if TYPE_CHECKING:
    from wakeduel.arena.records import Receipt, Vote
    from wakeduel.arena.values import Metadata

OutcomeArgument = Annotated[
    str, typer.Argument(metavar="OUTCOME", help="left, right, tie or skip.")
]
MetadataFlag = Annotated[
    str | None,
    typer.Option("--metadata", metavar="JSON", help='Your own data, such as {"voter": "v7"}.'),
]


def ask(
    store: StoreArgument,
    items: ItemsArgument = None,
    available: AvailableFlag = None,
    request_id: Annotated[
        str | None, typer.Option(metavar="ID", help="Asking again with it gives the same duel.")
    ] = None,
    metadata: MetadataFlag = None,
    policy: PolicyFlag = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Make the choice repeatable.")] = None,
    arena: ArenaFlag = "default",
    as_json: JsonFlag = False,
) -> None:
    """Choose two items to compare. New names join the arena.

    \b
    Examples:
      wakeduel arena ask models.db alder birch cedar
      wakeduel arena ask models.db --json --metadata '{"prompt": 17}'
    """
    from wakeduel.arena.asking import check_choice
    from wakeduel.policies.registry import parse_policy

    given, data = item_names(items, available), _parsed(metadata)
    names = check_choice(given) if given else None
    _check_id("--request-id", request_id)
    if policy is not None:
        parse_policy(policy)  # before a store is made
    with (
        open_arena(store, arena, create=bool(names), seed=seed) as opened,
        announcing_newcomers(opened, given),
    ):
        duel = opened.ask(names, request_id=request_id, metadata=data, policy=policy)
    if as_json:
        show_json(duel.to_dict())
    else:
        show(f"id:    {duel.id}\nleft:  {printable(duel.left)}\nright: {printable(duel.right)}")
        if duel.outcome:
            notify(f"This duel already has the outcome '{duel.outcome}'.")


def tell(
    store: StoreArgument,
    duel_id: Annotated[str, typer.Argument(metavar="ID", help="The id that ask gave.")],
    outcome: OutcomeArgument,
    metadata: MetadataFlag = None,
    arena: ArenaFlag = "default",
    as_json: JsonFlag = False,
) -> None:
    """Answer a duel. Telling the same outcome again is harmless.

    Example: wakeduel arena tell models.db DUEL_ID left
    """
    with open_arena(store, arena) as opened:
        _show_receipt(opened.tell(duel_id, outcome, metadata=_parsed(metadata)), as_json)


def record(
    store: StoreArgument,
    left: Annotated[str, typer.Argument(metavar="LEFT", help="One item.")],
    right: Annotated[str, typer.Argument(metavar="RIGHT", help="The other item.")],
    outcome: OutcomeArgument,
    vote_id: Annotated[
        str | None, typer.Option(metavar="ID", help="Your own id, which makes a repeat harmless.")
    ] = None,
    metadata: MetadataFlag = None,
    arena: ArenaFlag = "default",
    as_json: JsonFlag = False,
) -> None:
    """Add a vote that the arena did not ask for.

    Example: wakeduel arena record models.db alder birch tie --vote-id row-17
    """
    from wakeduel.arena.voting import check_sides

    sides = check_sides(*item_names([left, right]))
    told, data = check_outcome(outcome), _parsed(metadata)
    _check_id("--vote-id", vote_id)
    with open_arena(store, arena, create=True) as opened, announcing_newcomers(opened, sides):
        _show_receipt(opened.record(*sides, told, vote_id=vote_id, metadata=data), as_json)


def retract(
    store: StoreArgument,
    vote_id: Annotated[str, typer.Argument(metavar="ID", help="A vote's id, or its duel's.")],
    reason: Annotated[str | None, typer.Option(help="Kept in the history.")] = None,
    arena: ArenaFlag = "default",
    as_json: JsonFlag = False,
) -> None:
    """Stop counting a mistaken or spam vote, for good. The history keeps it.

    Example: wakeduel arena retract models.db row-17 --reason spam
    """
    with open_arena(store, arena) as opened:
        vote = opened.retract(vote_id, reason=reason)
    if as_json:
        show_json(vote.to_dict())
    else:
        show(f"Retracted: {_result(vote)}.")


def history(
    store: StoreArgument,
    last: Annotated[int, typer.Option(metavar="N", min=1, help="How many votes to show.")] = 20,
    arena: ArenaFlag = "default",
    as_json: JsonFlag = False,
) -> None:
    """Show the latest votes with their ids, retracted ones too. For all of them, use export."""
    with open_arena(store, arena) as opened:
        votes = list(opened.history(last=last))
    if as_json:
        show_json({"votes": [vote.to_dict() for vote in votes]})
    else:
        show("\n".join(map(_history_line, votes)) or "There are no votes yet.")


def _check_id(flag: str, value: str | None) -> None:
    from wakeduel.arena.values import check_short_text

    if value is not None:
        check_short_text(flag, value)


def _parsed(metadata: str | None) -> "Metadata | None":
    from wakeduel.arena.values import parse_metadata

    return None if metadata is None else parse_metadata(metadata)


def _result(vote: "Receipt | Vote") -> str:
    left, right = named(vote.left), named(vote.right)
    return {
        "left": f"{left} beat {right}",
        "right": f"{right} beat {left}",
        "tie": f"{left} tied with {right}",
        "skip": f"{left} against {right} was skipped",
    }[vote.outcome]


def _history_line(vote: "Vote") -> str:
    line = f"{vote.voted_at:%Y-%m-%d %H:%M:%S}Z  {printable(vote.id)}  {_result(vote)}"
    if vote.count > 1:
        line += f", {vote.count:,} times"
    if vote.retracted_at:
        reason = f": {printable(vote.retraction_reason)}" if vote.retraction_reason else ""
        line += f"  (retracted{reason})"
    return line


def _show_receipt(receipt: "Receipt", as_json: bool) -> None:
    if as_json:
        show_json(receipt.to_dict())
    else:
        state = "Stored before" if receipt.repeated else "Stored"
        since = ", and retracted since" if receipt.retracted else ""
        show(f"{state}{since}: {_result(receipt)} (id {printable(receipt.id)}).")
