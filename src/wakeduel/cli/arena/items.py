"""`wakeduel arena items`, `add`, `pause`, `resume`, `retire` and `changed`."""

from collections.abc import Callable, Collection
from typing import Annotated

import typer

import wakeduel as wd
from wakeduel.cli.arena.flags import ArenaFlag, StoreArgument, item_names, open_arena
from wakeduel.cli.terminal import JsonFlag, show, show_json
from wakeduel.core.errors import counted, printable

Names = Annotated[list[str], typer.Argument(metavar="ITEM", help="The items' names.")]


def items(store: StoreArgument, arena: ArenaFlag = "default", as_json: JsonFlag = False) -> None:
    """List the items, each as active, paused or retired."""
    with open_arena(store, arena) as opened:
        _show_items(opened, None, as_json)


def _changing(method: str, description: str) -> Callable[..., None]:
    def command(
        store: StoreArgument, names: Names, arena: ArenaFlag = "default", as_json: JsonFlag = False
    ) -> None:
        names = item_names(names)
        with open_arena(store, arena, create=method == "add") as opened:
            getattr(opened, method)(*names)
            _show_items(opened, set(names), as_json)

    command.__name__ = method
    command.__doc__ = f"{description}\n\nExample: wakeduel arena {method} models.db alder birch"
    return command


add = _changing("add", "Add items. One that is there already keeps its state.")
pause = _changing("pause", "Stop offering items for now. They keep their votes.")
resume = _changing("resume", "Offer paused or retired items again.")
retire = _changing("retire", "Stop offering items that are not expected back. Their votes stay.")


def changed(
    store: StoreArgument,
    name: Annotated[str, typer.Argument(metavar="ITEM", help="The item that has changed.")],
    time: Annotated[
        str | None,
        typer.Option("--time", metavar="TIME", help="When, as in 2024-01-31T14:30. Default: now."),
    ] = None,
    arena: ArenaFlag = "default",
    as_json: JsonFlag = False,
) -> None:
    """Let an item start afresh. Its earlier votes stay in the history, retracted for good.

    Example: wakeduel arena changed models.db alder --time 2024-01-31
    """
    with open_arena(store, arena) as opened:
        retracted = opened.mark_changed(*item_names([name]), time=time)
    if as_json:
        show_json({"name": name, "retracted": retracted})
    else:
        show(f"Retracted {counted(retracted, 'earlier vote')} on {printable(name)}.")


def _show_items(arena: "wd.Arena", only: Collection[str] | None, as_json: bool) -> None:
    shown = [item for item in arena.items() if only is None or item.name in only]
    if as_json:
        show_json({"items": [item.to_dict() for item in shown]})
    else:
        lines = [f"{item.state:<8} {printable(item.name)}" for item in shown]
        show("\n".join(lines) or "There are no items yet. Add some: wakeduel arena add")
