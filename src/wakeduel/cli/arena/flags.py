"""What the arena's commands share: naming a store and an arena, and opening them."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from wakeduel.cli.terminal import notify
from wakeduel.core.errors import quoted, suggestion
from wakeduel.core.names import listed

if TYPE_CHECKING:
    from wakeduel.arena.arena import Arena

StoreArgument = Annotated[
    str,
    typer.Argument(metavar="STORE", help="An SQLite file, or a postgresql:// URL."),
]
ArenaFlag = Annotated[
    str, typer.Option("--arena", metavar="NAME", help="Which of the store's arenas.")
]
PolicyFlag = Annotated[
    str | None,
    typer.Option("--policy", metavar="SPEC", help="Change the arena's policy. It is remembered."),
]
ItemsArgument = Annotated[
    list[str] | None,
    typer.Argument(metavar="ITEM", help="The available items. Default: the active ones."),
]
AvailableFlag = Annotated[
    list[str] | None,
    typer.Option("--available", metavar="ITEM", help="The same as ITEM. Repeat for each."),
]


def open_arena(
    store: str,
    name: str,
    *,
    create: bool = False,
    policy: str | None = None,
    seed: int | None = None,
) -> "Arena":
    from wakeduel.arena.arena import Arena

    arena = Arena(store, policy, seed, name=name, create=create)
    if arena.created:
        notify(f"Created the arena '{name}' in {arena.location}.")
    return arena


@contextmanager
def announcing_newcomers(arena: "Arena", names: Collection[str]) -> Iterator[None]:
    """A mistyped name joins the arena like any new one, and must not do so unnoticed."""
    known = {item.name for item in arena.items()} if names else set()
    yield
    if known and (new := set(names) - known):
        joined = [item.name for item in arena.items() if item.name in new]
        if len(joined) == 1:
            notify(f"New item: {quoted(joined[0])}.{suggestion(joined[0], known)}")
        elif joined:
            notify(f"New items: {listed(joined)}.")


def item_names(*lists: list[str] | None) -> list[str]:
    from wakeduel.arena.storage.location import refuse_url

    given = [name for names in lists for name in names or ()]
    for name in given:
        refuse_url(name, "an item")
    return given
