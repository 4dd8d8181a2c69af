"""Find an analyst's unread letters and latest calls from indexes, however many it has had."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("mail", sa.Column("read_on", sa.Date(), nullable=True))
    op.execute(
        "UPDATE mail SET read_on = (SELECT min(v.dated) FROM memory_intake AS i, memory_versions AS v "
        "WHERE i.letter_id = mail.id AND v.id = i.version_id AND v.kept)"
    )
    op.drop_index("mail_to_count", "mail")
    op.create_index("mail_unread", "mail", ["fictional", "read_on", "analyst", "dated"])
    op.drop_index("calls_by_analyst", "calls")
    op.create_index("calls_by_analyst", "calls", ["analyst", "fictional", "dated", "id"])
