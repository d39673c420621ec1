"""Cuts the report's fonts from Debian 12's Noto packages. Run it after `apt-get update`."""

import json
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from fontTools import subset
from fontTools.ttLib import TTFont

OUT = Path(__file__).parents[1] / "app/solewatch/workflows/exports/fonts"
PACKAGES = "fonts-noto-core=20201225-1", "fonts-noto-cjk=1:20220127+repack1-1"
SCRIPTS = """Arabic Armenian Bengali Devanagari Ethiopic Georgian Gujarati Gurmukhi Hebrew Kannada
    Khmer Lao Malayalam Myanmar Oriya Sinhala Tamil Telugu Thai"""
FONTS = [
    *(f"NotoSans-{style}.ttf" for style in ("Regular", "Bold", "Italic")),
    *(f"NotoSans{it}-{style}.ttf" for it in SCRIPTS.split() for style in ("Regular", "Bold")),
    "NotoSansSymbols-Regular.ttf",
    "NotoSansSymbols2-Regular.ttf",
    "NotoSansCJK-Regular.ttc",  # its bold would add as much again
]


def cut(source: Path) -> tuple[str, str]:
    """Writes the font with every character but no hints, and gives its name and characters."""
    font = TTFont(source, fontNumber=0, recalcTimestamp=False)
    characters, name = sorted(font.getBestCmap()), source.name.replace(".ttc", ".otf")
    options = subset.Options(hinting=False, notdef_outline=True, name_IDs=["*"])
    if "CJK" in name:  # a record names no language, so the regional forms are never chosen
        options.layout_features = ["ccmp", "kern", "ljmo", "vjmo", "tjmo"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=characters)
    subsetter.subset(font)
    font.save(OUT / name)
    return name, "".join(map(chr, characters))


with TemporaryDirectory() as folder:
    subprocess.run(["apt-get", "download", *PACKAGES], cwd=folder, check=True)
    for package in Path(folder).glob("*.deb"):
        subprocess.run(["dpkg", "--extract", package, folder], check=True)
    shared = Path(folder, "usr/share")
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    for notice in shared.glob("doc/*/copyright"):
        shutil.copy(notice, OUT / f"LICENSE-{notice.parent.name}.txt")
    held = dict(cut(next(shared.rglob(name))) for name in FONTS)
    (OUT / "characters.json").write_text(json.dumps(held, indent=0) + "\n")
