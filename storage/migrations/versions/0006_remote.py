"""Remote jobs, callback deliveries, and how a card's attempts ended."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "callback_deliveries",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("job_id", sa.String(), nullable=False),
        sa.Column("received_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(
        op.f("ix_callback_deliveries_received_at"), "callback_deliveries", ["received_at"], unique=False
    )
    op.create_table(
        "remote_jobs",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("card_id", sa.String(), nullable=False),
        sa.Column("runner", sa.String(), nullable=False),
        sa.Column("reserved_tokens", sa.Integer(), nullable=False),
        sa.Column("reserved_cost", sa.Float(), nullable=False),
        sa.Column("news", sa.Boolean(), nullable=False),
        sa.Column("polled_at", sa.DateTime(), nullable=False),
        sa.Column("deadline", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("card_id"),
    )

    op.add_column("cards", sa.Column("excused", sa.Integer(), server_default="0", nullable=False))
    op.add_column("cards", sa.Column("crashes", sa.Integer(), server_default="0", nullable=False))
