"""Every table, for migrations and backups."""

from solewatch.core import keys, leases, pending_blobs
from solewatch.core.db import Base
from solewatch.records.accounts import tables as accounts
from solewatch.records.audit import tables as audit
from solewatch.records.devices import tables as devices
from solewatch.records.messages import tables as messages
from solewatch.records.patients import tables as patients
from solewatch.records.scans import tables as scans
from solewatch.records.triage import tables as triage
from solewatch.records.wounds import tables as wounds

__all__ = [
    "accounts",
    "audit",
    "devices",
    "keys",
    "leases",
    "messages",
    "metadata",
    "patients",
    "pending_blobs",
    "scans",
    "triage",
    "wounds",
]

metadata = Base.metadata
