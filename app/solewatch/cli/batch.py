"""Analyses many files at once, a child process for each core."""

import os
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from solewatch.analysis import Outliner, manifest, pictures
from solewatch.analysis.containers import SUFFIXES
from solewatch.analysis.photo import MAX_BYTES, decode, decode_and_render
from solewatch.analysis.scale import MarkerScale, ScaleRequest
from solewatch.core.process_pool import Crashed, ProcessPool
from solewatch.core.settings import Settings
from solewatch.errors import Problem, SetupError
from solewatch.worker import child


def files_in(paths: Sequence[Path]) -> list[Path]:
    files = []
    for path in paths:
        inside = sorted(path.glob("[!.]*")) if path.is_dir() else []
        files += [file for file in inside if file.suffix.lower() in SUFFIXES] or [path]
    return files


def analyse_files(
    settings: Settings, files: Sequence[Path], scale: ScaleRequest, out: Path | None
) -> Iterator[dict[str, Any]]:
    """A result or an error for each file, in order."""
    manifest.verify(settings.models_dir)
    if out:
        try:
            out.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SetupError(f"Cannot create {out}: {error.strerror}.") from None
    first_with_stem = {file.stem.casefold(): file for file in reversed(files)}
    processes = min(len(files), _usable_cores())
    prepare = partial(child.load_models, settings.models_dir, settings.outliner)
    pool = ProcessPool(processes, settings.analysis_timeout_s, prepare)

    def line(file: Path) -> dict[str, Any]:
        try:
            if out and (first := first_with_stem[file.stem.casefold()]) != file:
                raise Problem("name_clash", f"Its pictures would overwrite those of {first}.")
            result = pool.run(
                _analyse_file,
                settings.models_dir,
                settings.outliner,
                file,
                scale,
                settings.marker,
                out,
            )
        except Problem as problem:
            result = {"error": {"code": problem.code, "message": problem.message}}
        except Crashed as crash:
            result = {"error": {"code": "analysis_crashed", "message": f"It failed: {crash}."}}
        return {"file": str(file), **result}

    with closing(pool), ThreadPoolExecutor(processes) as threads:
        yield from threads.map(line, files)


def _usable_cores() -> int:
    """Fewer than the machine has, under `taskset` or a container's cpuset."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _analyse_file(
    models_dir: Path | None,
    outliner: Outliner,
    file: Path,
    scale: ScaleRequest,
    marker: MarkerScale,
    out: Path | None,
) -> dict[str, Any]:
    try:
        with file.open("rb") as opened:
            data = opened.read(MAX_BYTES + 1)  # enough for a larger file to be refused
    except OSError as error:
        raise Problem("unreadable_file", f"Cannot read it: {error.strerror}.") from None
    analyzer = child.analyzer(models_dir, outliner)
    if not out:
        return analyzer.analyze_photo(decode(data), scale, marker).model_dump(mode="json")
    photo, picture = decode_and_render(data)
    analysis = analyzer.analyze_photo(photo, scale, marker)
    try:
        (out / f"{file.stem}.mask.png").write_bytes(pictures.mask_png(analysis))
        (out / f"{file.stem}.overlay.jpg").write_bytes(pictures.overlay_on(picture, analysis))
    except OSError as error:
        raise Problem("unwritable_output", f"Cannot write to {out}: {error.strerror}.") from None
    return analysis.model_dump(mode="json")
