"""Opening and saving a study, and keeping unsaved work where it survives a crash."""

import hashlib
import os
import threading
from collections.abc import Collection
from pathlib import Path

import numpy as np
import platformdirs

from osteoline.core.corrections.merging import merged
from osteoline.core.errors import OsteolineError
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Analysis
from osteoline.io import analysis_file
from osteoline.io.analysis_file import SUFFIX
from osteoline.io.radiographs.reading import sha256_of
from osteoline.plugin.state.decoding import read_film
from osteoline.plugin.state.study import Study

_WRITING = threading.RLock()


def open_study(file: Path, radiograph: Radiograph | None = None) -> Study:
    """An analysis file with its image, which must be the one that it was made on."""
    digest = sha256_of(file) if file.is_file() else ""
    analysis = analysis_file.load(file)
    radiograph = radiograph or read_film(analysis_file.image_of(analysis, file))
    image = analysis.image
    if not image.may_be(radiograph.pixels.shape):
        raise OsteolineError(f"{file} is of a different image: {radiograph.path} has another size")
    if not image.may_be(sha256=radiograph.sha256):
        raise OsteolineError(
            f"{file} is of a different image: {radiograph.path} is not the file it was made on."
            " If only the header was changed, delete `sha256` from the analysis file"
        )
    study = Study(radiograph, analysis, file.name.removesuffix(SUFFIX), file.resolve())
    study.digest = digest
    return study


def full_name(path: Path) -> Path:
    """The name under which an analysis is saved when the user gives this one."""
    if path.name.endswith(SUFFIX):
        return path
    path = path.with_name(path.name.removesuffix(".json") + SUFFIX)
    # The file dialog asked about another name, so nobody agreed to replace this one.
    if path.exists():
        raise OsteolineError(f"{path} exists; choose it by its full name to replace it")
    return path


def save(study: Study, path: Path) -> Path:
    """Write the study. What another reader has since put into its own file is kept."""
    with _WRITING:
        analysis, path = study.analysis, path.resolve()
        ours = content = _described(study, analysis)
        if path == study.file and path.exists() and sha256_of(path) != study.digest:
            content = _with_others_work(study, ours, path)
        analysis_file.save(content, path)
        if study.saves_itself and path != study.file:
            return path  # Only a copy: the case goes on saving into its own file.
        study.file, study.saved = path, analysis
        # A file that holds more than this study does must be merged with every time.
        study.digest = sha256_of(path) if content is ours else ""
        _spare_copy(study).unlink(missing_ok=True)
    return path


def _with_others_work(study: Study, ours: Analysis, path: Path) -> Analysis:
    theirs = analysis_file.load(path)
    if not analysis_file.is_readers_work(theirs):
        return ours
    both = merged(_described(study, study.saved), ours, _described(study, theirs))
    if both is None:
        raise OsteolineError(
            "someone else has changed this case's file since it was opened; save under another name"
        )
    return both


def keep(study: Study) -> None:
    """Save a study that saves itself. Any other unsaved work goes to the recovery folder."""
    with _WRITING:
        try:
            if study.unsaved and study.saves_itself and study.file:
                save(study, study.file)
        finally:
            if study.unsaved:
                analysis_file.save(_described(study, study.analysis), _spare_copy(study))
            elif study.past or study.future:
                _spare_copy(study).unlink(missing_ok=True)


def left_behind(study: Study, open_ids: Collection[str]) -> Path | None:
    """The newest unsaved work on the same image that no open study holds."""
    copies = list(recovery_folder().glob(f"*{SUFFIX}"))
    key = _image_key(study) if copies else ""
    names = {copy: copy.name.split(".") for copy in copies}
    own = [copy for copy, name in names.items() if name[0] == key and name[1] not in open_ids]
    return max(own, key=lambda copy: copy.stat().st_mtime, default=None)


def recovery_folder() -> Path:
    chosen = os.environ.get("OSTEOLINE_RECOVERY")
    return Path(chosen) if chosen else platformdirs.user_data_path("osteoline", False) / "recovery"


def _spare_copy(study: Study) -> Path:
    return recovery_folder() / f"{_image_key(study)}.{study.id}{SUFFIX}"


def _image_key(study: Study) -> str:
    radiograph = study.radiograph
    sample = np.ascontiguousarray(radiograph.pixels[::7, ::7])
    return (radiograph.sha256 or hashlib.sha256(sample.data).hexdigest())[:24]


def _described(study: Study, analysis: Analysis) -> Analysis:
    """A film may be scored, or its image found elsewhere, without any stage having run."""
    film = study.radiograph
    known = {
        "file": film.path and str(film.path),
        "shape": film.pixels.shape,
        "sha256": film.sha256,
    }
    image = analysis.image.model_copy(update={key: value for key, value in known.items() if value})
    return analysis.model_copy(update={"image": image})
