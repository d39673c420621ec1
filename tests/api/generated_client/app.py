"""What docs/mobile.md asks of an app, through a generated client and nothing else.

It runs in the generator's environment: `python app.py URL PHOTO`, with `solewatch_client` at hand.
"""

import hashlib
import sys
from datetime import UTC, datetime, timedelta
from io import BytesIO
from pathlib import Path

from solewatch_client import AuthenticatedClient, Client, models
from solewatch_client.api.accounts import get_tokens, log_out
from solewatch_client.api.care import list_messages, open_wound
from solewatch_client.api.exports import erase_patient, export_archive, export_csv, export_report
from solewatch_client.api.history import (
    get_dashboard,
    get_history,
    get_mask,
    get_overlay,
    get_scan,
    list_analyses,
)
from solewatch_client.api.patients import change_profile, get_me, register_patient
from solewatch_client.api.preview import get_preview_manifest, get_preview_model
from solewatch_client.api.scale import get_marker_sheet
from solewatch_client.api.scans import place_scan, set_scale, upload_scan
from solewatch_client.api.triage import report_symptoms
from solewatch_client.types import File

URL, PHOTO = sys.argv[1], Path(sys.argv[2]).read_bytes()
PASSWORD = "a long passphrase"
visitor = Client(URL)


def log_in():
    new = models.NewPatient("Ada Obi", username="ada", email="ada@example.org", password=PASSWORD)
    profile = register_patient.sync(client=visitor, body=new)
    login = models.BodyGetTokens(username="ada", password=PASSWORD)
    first = get_tokens.sync(client=visitor, body=login)
    trade = models.BodyGetTokens(
        grant_type=models.BodyGetTokensGrantType.REFRESH_TOKEN, refresh_token=first.refresh_token
    )
    client = AuthenticatedClient(URL, get_tokens.sync(client=visitor, body=trade).access_token)
    assert get_me.sync(client=client).patient_id == profile.id
    return client, profile.id


client, patient_id = log_in()


def upload(key, photo=PHOTO, wait=60, **fields):
    form = models.UploadScanScanForm(File(BytesIO(photo), "foot.jpg"), **fields)
    return upload_scan.sync_detailed(client=client, body=form, idempotency_key=key, wait=wait)


def prepare_the_camera():
    assert get_marker_sheet.sync(client=visitor).payload.read(4) == b"%PDF"
    reply = get_preview_manifest.sync_detailed(client=client)
    onnx = get_preview_model.sync(reply.parsed.sha256, client=client).payload.read()
    assert hashlib.sha256(onnx).hexdigest() == reply.parsed.sha256
    again = get_preview_manifest.sync_detailed(client=client, if_none_match=reply.headers["ETag"])
    assert again.status_code == 304


def send_a_photo_and_show_it():
    last_week = datetime.now(UTC) - timedelta(days=7)
    reply = upload("first", fever=False, captured_at=last_week, note="Schmerzt früh")
    scan = reply.parsed
    assert (reply.status_code, scan.analysis.outcome) == (201, "wound")
    assert (scan.captured_at, scan.note) == (last_week, "Schmerzt früh")
    assert (scan.red_flags.fever, scan.red_flags.pus) == (False, None)
    assert scan.analysis.area_cm2 > 0 and len(scan.analysis.regions[0].outline[0]) == 2
    assert upload("first").parsed.id == scan.id
    assert get_overlay.sync(scan.id, client=client, max_side=300).payload.read(2) == b"\xff\xd8"
    assert get_mask.sync(scan.id, client=client).payload.read(4) == b"\x89PNG"
    ruler = models.NewScale(start=[0, 0], end=[100, 0], length_mm=20)
    assert set_scale.sync(scan.id, client=client, body=ruler).analysis.scale.method == "reference"
    assert len(list_analyses.sync(scan.id, client=client)) == 2


def ask_which_wound():
    heel = models.NewWound(models.NewWoundSide.LEFT, models.NewWoundSite.HEEL)
    wound = open_wound.sync(patient_id, client=client, body=heel)
    queued = upload("second", PHOTO + b"\0", wait=0)  # the same file would count once
    assert queued.status_code == 202
    scan = get_scan.sync(queued.parsed.id, client=client, wait=60)
    assert "unplaced" in scan.risk.reasons
    stale = models.Placement(wound_id=wound.id, version=scan.version - 1)
    conflict = place_scan.sync(scan.id, client=client, body=stale)
    assert (conflict.code, conflict.version) == ("edit_conflict", scan.version)
    placed = place_scan.sync(scan.id, client=client, body=models.Placement(wound_id=wound.id))
    assert placed.wound_id == wound.id


def show_advice_even_from_a_refusal():
    problem = upload("third", b"no photo", fever=True).parsed
    assert isinstance(problem, models.Problem) and problem.risk.level == "immediate"
    assert upload("fourth", marker_mm=1).parsed.errors[0].field == "marker_mm"
    reply = report_symptoms.sync(patient_id, client=client, body=models.RedFlags(pus=True))
    assert "pus" in reply.risk.reasons


def show_the_history():
    history = get_history.sync(patient_id, client=client)
    assert [len(wound.scans) for wound in history.wounds] == [1, 1]
    yesterday = datetime.now(UTC).date() - timedelta(days=1)
    recent = get_history.sync(patient_id, client=client, from_=yesterday)
    assert sum(len(wound.scans) for wound in recent.wounds) == 1
    assert get_dashboard.sync(patient_id, client=client).risk.level == "immediate"
    assert list_messages.sync(patient_id, client=client).items == []


def consent_and_take_the_record_away():
    change = models.ProfileChange(training_consent=True)
    assert change_profile.sync(patient_id, client=client, body=change).training_consent
    assert "area_cm2" in export_csv.sync(patient_id, client=client)
    assert export_report.sync(patient_id, client=client).payload.read(4) == b"%PDF"
    assert export_archive.sync(patient_id, client=client).payload.read(2) == b"PK"
    erased = erase_patient.sync_detailed(patient_id, client=client, body=models.Erasure(PASSWORD))
    assert erased.status_code == 204
    assert log_out.sync(client=client).status == 401


prepare_the_camera()
send_a_photo_and_show_it()
ask_which_wound()
show_advice_even_from_a_refusal()
show_the_history()
consent_and_take_the_record_away()
