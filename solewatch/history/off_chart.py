"""What a patient's history holds besides the photos on its charts."""

from uuid import UUID

from sqlalchemy import or_, select

from solewatch.clinic import Call
from solewatch.history.schemas import OffChart, VoidedScan
from solewatch.patients import access
from solewatch.scans.tables import Scan
from solewatch.triage import symptoms
from solewatch.triage.schemas import ReportView
from solewatch.triage.tables import Report


def get(call: Call, patient_id: UUID) -> OffChart:
    access.read(call, patient_id, "symptoms.read")
    voided = select(Scan).where(Scan.patient_id == patient_id, Scan.voided_at.is_not(None))
    alone = or_(Report.scan_id.is_(None), Report.scan_id.in_(voided.with_only_columns(Scan.id)))
    reports = select(Report).where(Report.patient_id == patient_id, ~Report.voided, alone)
    return OffChart(
        reports=[
            ReportView.of(report, red_flags=symptoms.merged([report]))
            for report in call.db.scalars(reports.order_by(Report.seq.desc()))
        ],
        voided=[
            VoidedScan.of(scan)
            for scan in call.db.scalars(voided.order_by(Scan.captured_at.desc()))
        ],
    )
