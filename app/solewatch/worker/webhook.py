"""Posts one signed notification, which holds ids alone."""

import hmac
import json
import time

import httpx2

from solewatch.core.notifications import Event
from solewatch.core.runtime import Runtime

_TIMEOUT_S = 15


def call(
    runtime: Runtime, delivery_id: str, event: Event, patient_id: str, *recipients: str
) -> None:
    url, secret = runtime.settings.webhook_url, runtime.settings.webhook_secret
    if not (url and secret):
        return
    content = {
        "id": delivery_id,
        "event": event,
        "patient_id": patient_id,
        "recipients": recipients,
    }
    body, timestamp = json.dumps(content), str(int(time.time()))
    signed = hmac.new(secret.get_secret_value().encode(), f"{timestamp}.{body}".encode(), "sha256")
    headers = {
        "Content-Type": "application/json",
        "Solewatch-Timestamp": timestamp,
        "Solewatch-Signature": f"sha256={signed.hexdigest()}",
    }
    # No redirect is followed, so it goes only where the admin said.
    httpx2.post(str(url), content=body, headers=headers, timeout=_TIMEOUT_S).raise_for_status()
