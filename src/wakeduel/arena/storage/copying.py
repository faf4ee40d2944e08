"""Copying a whole store, from either database to either."""

from collections.abc import Iterable

from sqlalchemy import Connection, Table, select

_PAGE = 200  # a row's metadata may take 100,000 characters


def copy_rows(tables: Iterable[Table], source: Connection, target: Connection) -> None:
    for table in tables:
        with source.execute(select(table).execution_options(yield_per=_PAGE)) as rows:
            for page in rows.partitions():
                target.execute(table.insert(), [row._asdict() for row in page])
