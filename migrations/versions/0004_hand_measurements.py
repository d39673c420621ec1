"""Measurements by hand, a photo's depth, and doubted scales."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

TIME = sa.DateTime(timezone=True)
TABLE = "hand_measurements"
REFERENCES = [
    ("patient_id", "patients.id", "CASCADE"),
    ("wound_id", "wounds.id", "CASCADE"),
    ("author_id", "users.id", "SET NULL"),
]


def upgrade() -> None:
    op.create_table(
        TABLE,
        sa.Column("id", sa.Uuid(), nullable=False),
        *(sa.Column(name, sa.Uuid(), nullable=rule != "CASCADE") for name, _, rule in REFERENCES),
        sa.Column("measured_at", TIME, nullable=False),
        sa.Column("recorded_at", TIME, nullable=False),
        sa.Column("area_cm2", sa.Double(), nullable=False),
        *(sa.Column(name, sa.Double()) for name in ("length_cm", "width_cm", "depth_cm")),
        sa.Column("voided_at", TIME),
        sa.PrimaryKeyConstraint("id", name=op.f(f"pk_{TABLE}")),
        *(
            sa.ForeignKeyConstraint([name], [to], op.f(f"fk_{TABLE}_{name}"), ondelete=rule)
            for name, to, rule in REFERENCES
        ),
    )
    for name, *_ in REFERENCES:
        op.create_index(op.f(f"ix_{TABLE}_{name}"), TABLE, [name])
    op.add_column("measurements", sa.Column("depth_cm", sa.Double()))

    op.add_column("scans", sa.Column("scale_check", sa.String()))
    op.execute("UPDATE scans SET scale_check = 'confirmed' WHERE reviewed_at IS NOT NULL")
    op.execute("""UPDATE scans SET scale_check = 'doubted' WHERE EXISTS (SELECT 1 FROM measurements
        WHERE measurements.analysis_id = scans.analysis_id
        AND (area_cm2 > 250 OR length_cm > 30))""")
