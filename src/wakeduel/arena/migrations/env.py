"""Alembic's entry point. The store hands over a connection that is inside a write transaction."""

from alembic import context

from wakeduel.arena.storage.schema import revisions

context.configure(connection=context.config.attributes["connection"], version_table=revisions.name)
context.run_migrations()
