"""JSON logs, one object a line, with no health data."""

import json
import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

from solewatch.core.storage.errors import StorageUnavailable
from solewatch.errors import SetupError

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            "request_id": request_id.get(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's text may quote a record, so only its type and place are kept.
            entry["error"] = type(getattr(error, "orig", None) or error).__qualname__
            if isinstance(error, StorageUnavailable | SetupError):  # these errors quote no record
                entry["detail"] = str(error)
            frames = traceback.extract_tb(error.__traceback__)
            entry["stack"] = [f"{frame.filename}:{frame.lineno}" for frame in frames]
        return json.dumps({name: value for name, value in entry.items() if value is not None})


def configure_logs() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("solewatch").setLevel(logging.INFO)
    job_engine = logging.getLogger("dbos")
    job_engine.handlers, job_engine.propagate = [handler], False
