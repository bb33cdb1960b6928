"""The cases of a folder, and making each ready to be read."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from osteoline import api
from osteoline.core.errors import OsteolineError
from osteoline.core.record import Analysis
from osteoline.io import analysis_file
from osteoline.io.analysis_file import SUFFIX
from osteoline.io.model.folder import load_model
from osteoline.io.radiographs.inputs import gather
from osteoline.io.report.flags import doubts
from osteoline.plugin.state.decoding import read_film
from osteoline.plugin.state.keeping import open_study
from osteoline.plugin.state.study import Study


@dataclass(eq=False)
class Case:
    name: str
    image: Path | None
    """None if the analysis file says where it is."""
    start: Path
    """The analysis file that the folder holds, or would hold."""
    file: Path
    """Where the reader's work goes."""
    read_by: set[str] = field(default_factory=set)
    problem: str = ""
    doubts: int = 0

    def take_stock(self, analysis: Analysis | None) -> None:
        readings = analysis.readings if analysis else {}
        self.read_by = {reader for reader, one in readings.items() if one.read}
        self.doubts = doubts(analysis) if analysis else 0

    @property
    def stored(self) -> Path | None:
        return next((path for path in (self.file, self.start) if path.exists()), None)

    def stored_analysis(self) -> Analysis | None:
        with suppress(OsteolineError):  # Opening the case will say what is wrong.
            return analysis_file.load(path) if (path := self.stored) else None
        return None


def find_cases(folder: Path, results: Path | None = None) -> list[Case]:
    """One case for each image, and for each analysis file whose image lies elsewhere."""
    folder = folder.resolve()
    images = {one.stem + SUFFIX: one.path for one in gather([folder])[0]}
    files = [path.relative_to(folder) for path in sorted(folder.rglob(f"*{SUFFIX}"))]
    files = [path for path in files if not any(part.startswith(".") for part in path.parts)]
    found: dict[str, Path | None] = dict(images)
    bare = {path.resolve(): name for name, path in images.items() if not (folder / name).exists()}
    for name in (path.as_posix() for path in files if path.as_posix() not in images):
        found[name] = None
        # Results in a subfolder stand for their images, which would else be listed twice.
        with suppress(OsteolineError, KeyError):
            if bare:
                image = analysis_file.image_of(analysis_file.load(folder / name), folder / name)
                del found[bare.pop(image.resolve())]
    if not found:
        raise OsteolineError(f"{folder} holds no radiographs or analysis files")
    target = (results or folder).resolve()
    return [
        Case(name.removesuffix(SUFFIX), image, folder / name, target / name)
        for name, image in sorted(found.items())
    ]


def is_writable(folder: Path) -> bool:
    return os.access(folder, os.W_OK)


def prepared(case: Case, model: api.ModelChoice) -> Study:
    """The case as it was saved, or else freshly analyzed. A film that is refused can be scored."""
    case.problem = ""
    if stored := case.stored:
        study = open_study(stored, read_film(case.image) if case.image else None)
    elif case.image is None:
        raise OsteolineError(f"{case.start} is gone")
    else:
        radiograph = read_film(case.image)
        try:
            analysis = api.analyze(radiograph, anatomy=model)
        except OsteolineError as error:
            analysis, case.problem = Analysis(anatomy=load_model(model).anatomy.name), str(error)
        study = Study(radiograph, analysis)
    study.file, study.saves_itself = case.file.resolve(), True
    return study
