"""Count tickets, letters and calls from indexes, without reading their text."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("calls", sa.Column("backdated", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.create_index("calls_to_count", "calls", ["fictional", "analyst", "id", "stance", "backdated"])
    op.create_index("mail_to_count", "mail", ["fictional", "kind", "analyst", "id", "dated"])
    op.create_index("tickets_to_count", "tickets", ["fictional", "id", "kind", "subject"])
    op.create_index("tickets_by_age", "tickets", ["fictional", "created_at", "kind", "id", "card", "subject"])
