"""`wakeduel arena items`, `add`, `pause`, `resume` and `retire`."""

from collections.abc import Callable, Collection
from typing import Annotated

import typer

import wakeduel as wd
from wakeduel.cli.arena.flags import ArenaFlag, StoreArgument, item_names, open_arena
from wakeduel.cli.terminal import JsonFlag, show, show_json
from wakeduel.core.errors import printable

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


def _show_items(arena: "wd.Arena", only: Collection[str] | None, as_json: bool) -> None:
    shown = [item for item in arena.items() if only is None or item.name in only]
    if as_json:
        show_json({"items": [item.to_dict() for item in shown]})
    else:
        lines = [f"{item.state:<8} {printable(item.name)}" for item in shown]
        show("\n".join(lines) or "There are no items yet. Add some: wakeduel arena add")
