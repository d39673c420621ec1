"""Every table, for migrations and backups."""

from importlib import import_module
from pkgutil import walk_packages

from solewatch import records
from solewatch.core import keys, leases, pending_blobs
from solewatch.core.db import Base

__all__ = ["keys", "leases", "metadata", "pending_blobs"]

for module in walk_packages(records.__path__, f"{records.__name__}."):
    if module.name.endswith(".tables"):
        import_module(module.name)

metadata = Base.metadata
