"""A sequence for each patient's record, corrections, and what the safety rules need to know.

The service works everyone's triage out again when it next starts, since `rules_version` is 0.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

TIME, FLAG = sa.DateTime(timezone=True), sa.Boolean()

BY_STAFF = "EXISTS (SELECT 1 FROM users WHERE users.id = uploader_id AND users.role = 'clinician')"
REDRAWN = """EXISTS (SELECT 1 FROM analyses
    WHERE analyses.id = scans.analysis_id AND analyses.outline_source = 'clinician')"""
HEALED_SINCE = """EXISTS (SELECT 1 FROM wound_events AS events
    WHERE events.wound_id = scans.wound_id AND events.kind = 'healed'
    AND events.recorded_at >= scans.captured_at)"""
# Confirming a photo with no outline used to chart its wound at 0 cm². That stays only where a
# clinician did more than confirm.
FOUND_CLOSED = f"""outcome IS NOT NULL AND outcome = 'no_wound' AND wound_id IS NOT NULL
    AND reviewed_at IS NOT NULL AND COALESCE(clinician_grade, 0) = 0
    AND (clinician_grade IS NOT NULL OR {REDRAWN} OR {HEALED_SINCE})"""
VOIDED = "EXISTS (SELECT 1 FROM scans WHERE scans.id = scan_id AND scans.voided_at IS NOT NULL)"

# Each new column that cannot be null, with its value in the rows that are already there.
REQUIRED: dict[str, list[tuple[str, Any, str]]] = {
    "patients": [
        ("seq", TIME, "created_at"),
        ("rules_version", sa.Integer(), "0"),
        ("causes", sa.JSON(), "'[]'"),
        ("alerts_go_to", sa.JSON(), "'[]'"),
    ],
    "scans": [
        ("by_staff", FLAG, BY_STAFF),
        ("upload_seq", TIME, "uploaded_at"),
        ("result_seq", TIME, "uploaded_at"),
        ("note_unread", FLAG, f"note IS NOT NULL AND reviewed_at IS NULL AND NOT {BY_STAFF}"),
        ("wound_unsure", FLAG, "FALSE"),
        ("found_closed", FLAG, FOUND_CLOSED),
        ("withdrawn", FLAG, "FALSE"),
    ],
    "wounds": [("seq", TIME, "created_at")],
    "wound_events": [("seq", TIME, "recorded_at")],
    "examinations": [("seq", TIME, "recorded_at"), ("area_from_photo", FLAG, "FALSE")],
    "reports": [("seq", TIME, "reported_at"), ("voided", FLAG, VOIDED)],
    "known_findings": [("seq", TIME, "created_at")],
    "alerts": [("seq", TIME, "raised_at"), ("cause_gone", FLAG, "FALSE")],
}


def upgrade() -> None:
    _create_corrections()
    op.add_column("scans", sa.Column("review_seq", TIME))
    op.add_column("scans", sa.Column("sent", sa.JSON()))
    op.add_column("scans", sa.Column("duplicate_of", sa.Uuid()))
    op.add_column("examinations", sa.Column("area_cm2", sa.Double()))
    op.add_column("messages", sa.Column("withdrawn_at", TIME))
    op.execute("UPDATE scans SET review_seq = reviewed_at")
    for table, columns in REQUIRED.items():
        for name, kind, _ in columns:
            op.add_column(table, sa.Column(name, kind))
        filled = ", ".join(f"{name} = ({value})" for name, _, value in columns)
        op.execute(f"UPDATE {table} SET {filled}")
        with op.batch_alter_table(table) as altered:
            for name, kind, _ in columns:
                altered.alter_column(name, existing_type=kind, nullable=False)
    op.create_index(op.f("ix_patients_rules_version"), "patients", ["rules_version"])

    _start_each_sequence_after_its_record()
    _take_off_assumed_photos_with_no_outline()
    _drop_grades_of_erased_outlines()
    _reopen_alerts_of_unseen_photos()


def _create_corrections() -> None:
    links = {
        "patient_id": "patients",
        "scan_id": "scans",
        "wound_id": "wounds",
        "author_id": "users",
        "decider_id": "users",
    }
    op.create_table(
        "corrections",
        sa.Column("id", sa.Uuid(), nullable=False),
        *(sa.Column(name, sa.Uuid(), nullable=name != "patient_id") for name in links),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("request", sa.JSON(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("decided_at", TIME),
        *(
            sa.ForeignKeyConstraint(
                [name],
                [f"{table}.id"],
                name=op.f(f"fk_corrections_{name}"),
                ondelete="CASCADE" if name == "patient_id" else "SET NULL",
            )
            for name, table in links.items()
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_corrections")),
    )
    for name in links:
        op.create_index(op.f(f"ix_corrections_{name}"), "corrections", [name])


def _start_each_sequence_after_its_record() -> None:
    """A clock that once ran ahead may have left times that are still in the future."""
    for column, rows in [
        ("upload_seq", "scans"),
        ("review_seq", "scans"),
        ("wound_events.seq", "wound_events JOIN wounds ON wounds.id = wound_id"),
        *((f"{it}.seq", it) for it in ("wounds", "examinations", "reports", "known_findings")),
        ("alerts.seq", "alerts"),
    ]:
        latest = f"(SELECT MAX({column}) FROM {rows} WHERE patient_id = patients.id)"
        op.execute(f"UPDATE patients SET seq = {latest} WHERE seq < {latest}")


def _take_off_assumed_photos_with_no_outline() -> None:
    op.execute("""UPDATE scans SET wound_id = NULL, wound_assumed = FALSE
        WHERE wound_assumed AND outcome IN ('no_wound', 'retake')""")


def _drop_grades_of_erased_outlines() -> None:
    """The model's own analyses keep them."""
    worst = "(SELECT MAX(model_grade) FROM measurements WHERE {})"
    standing = worst.format("measurements.analysis_id = scans.analysis_id")
    ever = worst.format("measurements.scan_id = scans.id")
    op.execute(f"""UPDATE scans SET model_grade = {standing}, model_or_worse = FALSE,
        model_confident = FALSE, looked_deep = COALESCE({standing}, 0) >= 3
        WHERE {REDRAWN} AND model_grade <= {ever} AND model_grade > COALESCE({standing}, -1)""")


def _reopen_alerts_of_unseen_photos() -> None:
    op.execute("""UPDATE alerts SET resolved_at = NULL, resolver_id = NULL, resolution = NULL,
        acknowledged_at = NULL, acknowledger_id = NULL, escalated_at = NULL, reopens = FALSE
        WHERE reason = 'deep_ulcer_estimate' AND reopens
        AND EXISTS (SELECT 1 FROM scans WHERE scans.id = alerts.scan_id
            AND scans.reviewed_at IS NULL AND scans.voided_at IS NULL)
        AND NOT EXISTS (SELECT 1 FROM wounds WHERE wounds.id = alerts.wound_id
            AND wounds.status IN ('healed', 'amputated'))""")
