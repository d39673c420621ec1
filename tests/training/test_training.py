"""A few steps of each trainer, on the real photos."""

from dataclasses import replace

import pytest

torch = pytest.importorskip("torch")

from solewatch.errors import SetupError  # noqa: E402
from training.grader import labels  # noqa: E402
from training.grader import train as grader  # noqa: E402
from training.grader.network import Frame, GraderNetwork  # noqa: E402
from training.segmenter import train as segmenter  # noqa: E402
from training.segmenter.network import Segmenter  # noqa: E402
from training.tissue import train as tissue  # noqa: E402
from training.tissue.network import TissueMapper  # noqa: E402

TABLE = "file,grade,group\na.jpg,0,ann\nb.jpg,5,bo\n"


def changed(before, after):
    return after.isfinite().all() and not torch.equal(before, after.cpu())


def table_of(folder, content):
    (folder / "wagner").mkdir()
    (folder / "wagner/labels.csv").write_bytes(content)
    return labels.load(folder)


def test_the_segmenter_and_the_tissue_mapper_train(data, tmp_path):
    start = Segmenter()
    before = start.wound.weight.clone()
    trained = segmenter.train(start, data, tmp_path / "segmenter.pt", 2)
    assert changed(before, trained.wound.weight)
    mapper = TissueMapper(trained)
    assert torch.equal(mapper.top[0].weight, trained.top[0].weight.cpu())
    before = mapper.kinds.weight.clone()
    assert changed(before, tissue.train(mapper, data, tmp_path / "tissue.pt", 2).kinds.weight)


def test_the_grader_takes_any_set_of_grades(data, tmp_path):
    crops = [replace(crop, grade=(1, 1, 4, 5)[crop.grade]) for crop in labels.load(data)]
    network = grader.train(
        GraderNetwork(labels.grades_of(crops)), data, crops, tmp_path / "g.pt", 2
    )
    assert network.grades == [0, 1, 4, 5]
    assert changed(torch.zeros_like(network.head.weight), network.head.weight)


def test_a_grader_that_could_raise_no_urgent_alert_is_refused(data, tmp_path):
    crops = [crop for crop in labels.load(data) if crop.grade < 3]
    with pytest.raises(SetupError, match="grade 3 or worse"):
        grader.train(GraderNetwork([0, 1, 2]), data, crops, tmp_path / "g.pt", 2)


@pytest.mark.parametrize(
    ("grades", "frame", "expected"),
    [
        ([0, 1, 2, 3], Frame.INTACT, 0),
        ([0, 1, 2, 3], Frame.BLACKENED, 3),
        ([0, 1, 2, 3, 4, 5], Frame.BLACKENED, 4),
        ([0, 3, 5], Frame.BLACKENED, 5),
    ],
)
def test_a_whole_frame_counts_towards_its_grade(grades, frame, expected):
    network = GraderNetwork(grades).eval()
    network.head.bias.data[network.classes.index(frame)] = 10
    assert grades[network(torch.zeros(1, 64, 64, 3)).argmax()] == expected


def test_folds_hold_out_each_crop_once_and_never_split_a_group(data):
    crops = labels.load(data)
    folds = labels.folds(crops)
    assert sorted(map(id, crops)) == sorted(id(crop) for _, held_out in folds for crop in held_out)
    for kept, held_out in folds:
        assert not {crop.group for crop in kept} & {crop.group for crop in held_out}


def test_labels_saved_by_a_spreadsheet_read_the_same(tmp_path):
    saved = "\ufeffFile, Grade ,Group\r\na.jpg,0,ann\r\nb.jpg, 5,bo\r\n,,\r\n"
    crops = table_of(tmp_path, saved.encode())
    assert [(crop.grade, crop.group) for crop in crops] == [(0, "ann"), (5, "bo")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TABLE.replace("5", "6").encode(), "row 3"),
        (TABLE.replace(",", ";").encode(), "comma-separated"),
        (TABLE.encode("utf-16"), "UTF-8"),
        (b"", "two different grades"),
    ],
)
def test_bad_labels_are_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(SetupError, match=cause):
        table_of(tmp_path, content)
