"""Previews, which older scans get when they are next looked at, and outlines of unknown error."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "previews",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("scan_id", sa.Uuid(), nullable=False),
        sa.ForeignKeyConstraint(
            ["scan_id"], ["scans.id"], name=op.f("fk_previews_scan_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_previews")),
        sa.UniqueConstraint("scan_id", name=op.f("uq_previews_scan_id")),
    )
    with op.batch_alter_table("measurements") as measurements:
        measurements.alter_column("outline_error", existing_type=sa.Double(), nullable=True)
