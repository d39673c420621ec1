"""Every table, for migrations and backups."""

from solewatch import keys, leases, loose_blobs
from solewatch.accounts import tables as accounts
from solewatch.audit import tables as audit
from solewatch.care import tables as care
from solewatch.db import Base
from solewatch.devices import tables as devices
from solewatch.patients import tables as patients
from solewatch.scans import tables as scans
from solewatch.triage import tables as triage
from solewatch.wounds import tables as wounds

__all__ = [
    "accounts",
    "audit",
    "care",
    "devices",
    "keys",
    "leases",
    "loose_blobs",
    "metadata",
    "patients",
    "scans",
    "triage",
    "wounds",
]

metadata = Base.metadata
