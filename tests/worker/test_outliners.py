from solewatch.cli.demo.drawing import foot_photo
from solewatch.worker import run
from testkit.harness import ok
from testkit.processes import wait_for
from tests.operations.helpers import command, opened


def test_iacmsoce_stays_out_of_the_trend_until_the_network_has_seen_the_photo(tmp_path):
    values = {"data_dir": tmp_path, "outliner": "iACMSOCE"}
    with opened(values) as site, run.running(site.runtime):
        patient = site.patient()
        scan_id = ok(patient.upload(foot_photo(6)))["id"]
        analysis = wait_for(lambda: patient.read(f"/scans/{scan_id}")["analysis"])
        assert analysis["models"]["segmenter"] == "iacmsoce"
        assert analysis["area_cm2"] and analysis["area_cm2_range"] is None

        def entry():
            return patient.read(f"{patient.path}/history")["wounds"][0]["scans"][0]

        assert entry()["not_in_trend_because"] == "unchecked_outline"
        for export in ("history.csv", "report.pdf", "fhir"):
            assert patient.get(f"{patient.path}/{export}").status_code == 200
        command(values, "reanalyse")
        wait_for(lambda: entry()["in_trend"])
