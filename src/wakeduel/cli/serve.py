"""wakeduel serve: the HTTP service and its pages."""

import os
from pathlib import Path
from typing import Annotated

import typer

from wakeduel.cli.terminal import notify
from wakeduel.core.errors import import_extra


def serve(
    store: Annotated[
        str,
        typer.Argument(
            metavar="STORE",
            envvar="WAKEDUEL_STORE",
            help="An SQLite file, created if it is missing, or a PostgreSQL URL.",
        ),
    ],
    items: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH",
            help="What voters compare: a folder with one text or image file per item, a folder "
            "with one subfolder of answers per item, or a text file with one name per line.",
        ),
    ] = None,
    question: Annotated[
        str, typer.Option(metavar="TEXT", help="What voters are asked.")
    ] = "Which is better?",
    arena: Annotated[
        str, typer.Option(metavar="NAME", help="The arena of the voting page.")
    ] = "default",
    policy: Annotated[
        str | None,
        typer.Option(metavar="SPEC", help="That arena's policy. It is remembered."),
    ] = None,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")
    ] = 8000,
    host: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS",
            help="The address to listen on. Any but loopback needs WAKEDUEL_TOKEN.",
        ),
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A host name to answer to, such as a reverse proxy's. Repeatable. "
            "Needs WAKEDUEL_TOKEN.",
        ),
    ] = None,
    workers: Annotated[
        int,
        typer.Option(
            metavar="N", min=1, max=64, help="Server processes. They share only the store."
        ),
    ] = 1,
) -> None:
    """Serve an HTTP API, a blind voting page and a live leaderboard.

    With WAKEDUEL_TOKEN set, the API and the leaderboard need it, and voters get their own link.

    \b
    Examples:
      wakeduel serve votes.db --items candidates/
      wakeduel serve votes.db --items names.txt --question "Which name is better?"
      wakeduel serve postgresql://localhost/wakeduel --workers 4
    """
    # Before NumPy loads: between small fits its idle threads spin, on the cores that requests need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from wakeduel.files.catalog import Catalog, read_catalog
    from wakeduel.server.settings import Settings, token_from_environment

    settings = Settings(
        store,
        arena=arena,
        catalog=Catalog() if items is None else read_catalog(items),
        question=question,
        host=host,
        allowed_hosts=tuple(allow_host or ()),
        token=token_from_environment(),
    )
    service = import_extra("wakeduel.server.run", "server", "wakeduel serve")

    def ready(links: object) -> None:
        print(f"{settings.summary()}\n{links}\nPress Ctrl+C to stop.", flush=True)

    service.run(settings, port=port, ready=ready, notify=notify, workers=workers, policy=policy)
