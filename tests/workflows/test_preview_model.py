import hashlib
import io
import json
import shutil

import cv2
import numpy as np
import onnxruntime
import pytest
from PIL import Image, ImageOps

from solewatch.analysis.manifest import FILE_NAME, default_folder
from testkit.harness import jpeg, ok, refused


def wound_in(frame, manifest, onnx):
    """As an app would, knowing only the manifest."""
    given, taken = manifest["input"], manifest["output"]
    assert (manifest["manifest_version"], given["crop"]) == (1, "centre_square")
    _, height, width, _ = given["shape"]
    resampling = {"area": Image.Resampling.BOX}[given["resize"]]
    square = ImageOps.fit(frame.convert(given["channels"]), (width, height), resampling)
    session = onnxruntime.InferenceSession(onnx, providers=["CPUExecutionProvider"])
    batch = np.asarray(square, given["dtype"]).reshape(given["shape"])
    (probabilities,) = session.run([taken["name"]], {given["name"]: batch})
    assert (list(probabilities.shape), probabilities.dtype) == (taken["shape"], taken["dtype"])
    return probabilities[0] > taken["threshold"]


def test_an_app_that_follows_the_manifest_finds_the_wound(patient, clear_wound):
    manifest = patient.read("/preview-model")
    onnx = patient.get(manifest["url"]).content
    assert hashlib.sha256(onnx).hexdigest() == manifest["sha256"]
    assert len(onnx) == manifest["size_bytes"] <= 2_000_000
    assert "non-commercial" in manifest["terms_of_use"]

    photo, _ = clear_wound
    mask = Image.open(photo.parents[1] / f"masks/{photo.stem}.png").convert("L")
    left, top, width, height = cv2.boundingRect(np.asarray(mask))
    x, y = left + width // 2, top + height // 2
    aimed = (x - 120, y - 160, x + 120, y + 160)  # a phone's upright frame
    found = wound_in(Image.open(photo).crop(aimed), manifest, onnx)
    true = np.asarray(ImageOps.fit(mask.crop(aimed), found.shape)) > 127
    assert 2 * (found & true).sum() / (found.sum() + true.sum()) > 0.7
    assert not wound_in(Image.open(io.BytesIO(jpeg())), manifest, onnx).any()


def test_both_can_be_cached_and_only_the_manifest_is_asked_for_again(patient):
    file = patient.read("/preview-model")["url"]
    for path, freshness in (("/preview-model", "no-cache"), (file, "max-age=31536000, immutable")):
        etag = patient.get(path).headers["ETag"]
        for held, status in ((etag, 304), (f'"older", W/{etag}', 304), ('"older"', 200)):
            reply = patient.get(path, headers={"If-None-Match": held})
            assert (reply.status_code, bool(reply.content)) == (status, status == 200)
            assert reply.headers["ETag"] == etag
            assert reply.headers["Cache-Control"] == f"private, {freshness}"


@pytest.fixture
def app_of_clinic_with(new_site, tmp_path):
    def install(onnx, listed_as=None):
        folder = shutil.copytree(default_folder(), tmp_path / "models")
        listed = json.loads((folder / FILE_NAME).read_text())
        del listed["hashes"]["preview"]
        if onnx:
            (folder / "preview.onnx").write_bytes(onnx)
            listed["hashes"]["preview"] = hashlib.sha256(listed_as or onnx).hexdigest()
        (folder / FILE_NAME).write_text(json.dumps(listed))
        return new_site(models_dir=folder).patient()

    return install


def test_a_clinics_own_model_has_its_own_address_and_not_our_terms(patient, app_of_clinic_with):
    shipped, app = patient.get("/preview-model"), app_of_clinic_with(b"their own")
    manifest = ok(app.get("/preview-model", headers={"If-None-Match": shipped.headers["ETag"]}))
    assert app.get(manifest["url"]).content == b"their own"
    assert manifest["terms_of_use"] is None
    gone = app.get(shipped.json()["url"])
    assert "manifest again" in refused(gone, 404)["detail"]
    assert "no-store" in gone.headers["Cache-Control"]


def test_a_clinic_may_have_none(app_of_clinic_with):
    refused(app_of_clinic_with(None).get("/preview-model"), 404, "no_preview_model")


def test_an_altered_file_is_not_served(app_of_clinic_with):
    app = app_of_clinic_with(b"their ow", listed_as=b"their own")
    refused(app.get("/preview-model"), 500, "model_damaged")
