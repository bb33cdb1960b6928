"""From datasets to a model folder."""

import tempfile
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

from osteoline.core.errors import OsteolineError
from osteoline.core.version import VERSION
from osteoline.io.model.folder import load_model
from osteoline.training.dataset import Case
from osteoline.training.erosion.labels import coco_cases, erosion_cases
from osteoline.training.teaching.examples import (
    LEAST_CASES,
    Example,
    anatomy_name,
    assign_folds,
    examples_of,
    gaps,
    images,
    labelled_cases,
    require_enough,
)
from osteoline.training.teaching.learner import Learner, write_anatomy
from osteoline.training.teaching.output import publish, replaceable_files
from osteoline.training.teaching.paper_locator import teach_paper_locator
from osteoline.training.teaching.plan import Progress, plan
from osteoline.training.teaching.report import TrainingReport
from osteoline.training.teaching.validation import cross_validate

Folder = str | PathLike[str]


def train(
    datasets: Folder | Sequence[Folder],
    output: Folder,
    *,
    anatomy: str | None = None,
    bones: Sequence[str] = (),
    coco: Folder | None = None,
    meanings: Mapping[str, str] | None = None,
    progress: Progress = lambda *_: None,
) -> TrainingReport:
    """Build a model folder from labelled images, and cross-validate it.

    Parameters
    ----------
    datasets : path or sequence of paths
        Folders of analysis files, or of images with masks.
    output : path
        A new or empty folder, or one that training wrote before.
    anatomy : str, optional
        The anatomy's name, in place of the one that the files give.
    bones : sequence of str, optional
        The bones that the values 1, 2, ... of the masks stand for.
    coco : path, optional
        A COCO file of erosion labels, which are then all that is learned.
    meanings : mapping, optional
        For each COCO category: ``"erosion"``, ``"doubtful"`` or ``"other"``.
    progress : callable, optional
        Called with what is being done, the steps behind and the steps in all. If it raises
        an exception, training stops and `output` stays as it was.

    Raises
    ------
    OsteolineError
        If there are too few cases, one is unlike the rest, or `output` holds other files.

    Examples
    --------
    >>> print(osteoline.train("radius_cases", "radius_model"))  # doctest: +SKIP
    >>> osteoline.analyze(osteoline.read("hand.dcm"), anatomy="radius_model")  # doctest: +SKIP
    """
    folders = list(map(Path, [datasets] if isinstance(datasets, str | PathLike) else datasets))
    if not folders:
        raise OsteolineError("training needs at least one dataset")
    replaceable_files(Path(output))
    report = TrainingReport(made_by="osteoline train", version=VERSION)
    if coco:
        cases = eroded = coco_cases(folders, Path(coco), meanings or {})
    else:
        bones = [bones] if isinstance(bones, str) else list(bones)
        cases = [case for one in folders for case in labelled_cases(one, bones, report.notes)]
        eroded = erosion_cases(cases)
    name = anatomy or anatomy_name(cases)
    outlined = sum(any(part.bones for part in case.labels.parts) for case in cases)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "model")
        if eroded and outlined < LEAST_CASES:
            write_anatomy(folder, load_model().anatomy.model_copy(update={"base": "hand"}))
            report.images = len(eroded)
        else:
            _teach_bones(cases, name, folder, report, progress)
        if eroded:
            _teach_erosions(eroded, folder, report, progress)
        progress("Saving", 0, 1)
        publish(folder, Path(output), report)
    return report


def _teach_bones(
    cases: list[Case], name: str | None, folder: Path, report: TrainingReport, progress: Progress
) -> None:
    examples: list[Example] = []
    notes = report.notes
    for index, case in enumerate(cases):
        progress("Checking the cases", index, len(cases))
        examples += examples_of(case)
    if not examples:
        raise OsteolineError(f"{cases[0].source}: no file has reliable outlines or landmarks")
    require_enough(examples, "labels")
    notes += gaps(cases, examples)
    assign_folds(examples)
    lesson = plan(examples, name, notes, progress)
    learner = Learner(lesson)
    report.anatomy, report.images = learner.anatomy.name, images(examples)
    report.bones = {bone.name: len(bone.examples) for bone in lesson.bones}
    report.automatic_outlines = sum(
        key in report.bones and bone.reliable and not bone.by_reader
        for case in cases
        if "outliner" in case.labels.methods
        for part in case.labels.parts
        for key, bone in part.bones.items()
    )
    if lesson.bones or learner.groups:
        learner.study(progress)
        report.validation = cross_validate(learner, folder.parent, progress)
        progress("Training on all cases", 0, 1)
        learner.write(folder)
    else:
        write_anatomy(folder, learner.anatomy)
        report.held_out |= teach_paper_locator(lesson, folder, progress)
        notes.append("These landmarks trained the paper's locator; choose it with --locator llm.")
    if lesson.extends:
        notes.append(f"All else comes from the bundled {lesson.name} model.")
    if lesson.bones and not lesson.located and not learner.groups:
        notes.append("The images show different bones, so such crops need landmarks (--start).")
    if learner.anatomy.size_error is None:
        notes.append("The images had no measured spacing, so the model estimates none.")


def _teach_erosions(
    cases: list[Case], folder: Path, report: TrainingReport, progress: Progress
) -> None:
    from osteoline.training.erosion.adapting import adapt_erosions

    if not load_model(folder).anatomy.joints:
        report.notes.append("The erosions were not learned: the model has no finger joints.")
        return
    try:
        report.held_out |= adapt_erosions(
            cases, folder, lambda done: progress("Learning erosions", done, len(cases))
        )
    except OsteolineError as error:
        if not report.bones:
            raise
        report.notes.append(f"The erosions were not learned: {error}.")
