"""Nothing that is reported on may be trained or tuned on."""

import pytest

from training import photos


@pytest.mark.parametrize("name", [*photos.WOUND_SETS, *photos.NO_WOUND_SETS, "tissue"])
def test_no_photo_is_in_two_splits(data, name):
    splits = [photos.load(data, name, split) for split in ("train", "tune", "test")]
    paths = [photo.path for split in splits for photo in split]
    assert all(splits)
    assert len(paths) == len(set(paths))


@pytest.mark.parametrize(("name", "separator"), [("no-wound/feet", "-"), ("no-wound/objects", "_")])
def test_whole_people_and_kinds_are_held_out(data, name, separator):
    train, tune, test = (
        {photo.path.stem.split(separator)[0] for photo in photos.load(data, name, split)}
        for split in ("train", "tune", "test")
    )
    assert not (train & tune or train & test or tune & test)
