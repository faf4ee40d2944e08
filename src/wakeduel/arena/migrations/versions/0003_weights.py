"""Weights, and what items were when shown. Released, this never changes, so it shares no code."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    # Every transaction starts with an arena's row, so taking that table first cannot deadlock.
    total = sa.Column("weighted_votes", sa.BigInteger, nullable=False, server_default="0")
    op.add_column("wakeduel_arenas", total)
    op.add_column("wakeduel_votes", sa.Column("weight", sa.Double))
    op.create_table(
        "wakeduel_contents",
        sa.Column("arena", sa.Integer, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )
