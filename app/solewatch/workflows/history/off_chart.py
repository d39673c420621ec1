"""What a patient's history holds besides the photos on its charts."""

from uuid import UUID

from sqlalchemy import or_, select

from solewatch.core.runtime import UserTransaction
from solewatch.records.patients import access
from solewatch.records.scans.tables import Scan
from solewatch.records.triage.tables import Report
from solewatch.workflows.history.schemas import OffChart, VoidedScan
from solewatch.workflows.triage import symptoms
from solewatch.workflows.triage.schemas import ReportView


def get(tx: UserTransaction, patient_id: UUID) -> OffChart:
    access.read(tx, patient_id, "symptoms.read")
    voided = select(Scan).where(Scan.patient_id == patient_id, Scan.voided_at.is_not(None))
    alone = or_(Report.scan_id.is_(None), Report.scan_id.in_(voided.with_only_columns(Scan.id)))
    reports = select(Report).where(Report.patient_id == patient_id, ~Report.voided, alone)
    return OffChart(
        reports=[
            ReportView.of(report, red_flags=symptoms.merged([report]))
            for report in tx.db.scalars(reports.order_by(Report.seq.desc()))
        ],
        voided=[
            VoidedScan.of(scan) for scan in tx.db.scalars(voided.order_by(Scan.captured_at.desc()))
        ],
    )
