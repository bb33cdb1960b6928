"""One film of a batch: analyzed anew, found up to date, or left as a reader made it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from osteoline.api import analyze, check_projection
from osteoline.cohort.jobs import Outcome, Settings, Status, digest
from osteoline.core.errors import OsteolineError
from osteoline.core.radiograph import Projection
from osteoline.core.record import Analysis, Side
from osteoline.core.stages.space import measure_spaces
from osteoline.io import analysis_file
from osteoline.io.export.results import summarize
from osteoline.io.model.folder import Model
from osteoline.io.pictures import overlay
from osteoline.io.radiographs.inputs import stem_of
from osteoline.io.radiographs.reading import read_compact, sha256_of
from osteoline.io.words import describe

SETTINGS = "settings"


@dataclass(frozen=True)
class FilmJob:
    path: Path
    name: str
    stem: str
    spacing: tuple[float, float] | None
    laterality: Side | None
    settings: Settings
    view: Projection | None = None

    def run(self) -> Outcome:
        model = self.settings.model()
        check_projection(self.view, model, "the manifest")
        target, earlier = self._place()
        if earlier and self._must_keep(earlier):
            status: Status = "kept"
            analysis = self._keep(target, earlier, model)
        elif earlier and self._is_current(target, earlier):
            status, analysis = "unchanged", earlier
            self._refresh(target, earlier)
        else:
            status, analysis = "analyzed", self._analyze(target, earlier, model)
        sides = tuple(part.laterality for part in analysis.parts)
        note, summary = describe(analysis), summarize(analysis)
        unused = self._work_beside(target) if status != "kept" else None
        return Outcome(self.name, status, note, target, sides, self.path, summary, unused)

    def _work_beside(self, target: Path) -> Path | None:
        """The viewer saves beside the film, where the batch does not take its results from."""
        for file in [] if self.settings.start else analysis_file.files_beside(self.path):
            with suppress(OsteolineError):
                if not file.samefile(target) and analysis_file.load(file).edited:
                    return file
        return None

    def _place(self) -> tuple[Path, Analysis | None]:
        """Where the result belongs, and what is there. Another film's is never displaced."""
        usual = self._target(self.stem)
        spare = self._target(f"{self.stem}-{digest(str(self.path.resolve()))[:8]}")
        if spare.exists():
            return spare, _earlier(spare)
        earlier = _earlier(usual)
        if earlier and not self._is_of_another_film(earlier):
            return usual, earlier
        # A film's stem changes when a namesake joins the batch or leaves it.
        for target in self._other_targets():
            try:
                found = analysis_file.load(target)
            except OsteolineError:
                continue
            if SETTINGS in found.methods and self._is_named_in(found) and self._must_keep(found):
                return target, found
        return spare if earlier else usual, None

    def _target(self, stem: str) -> Path:
        return self.settings.output / (stem + analysis_file.SUFFIX)

    def _other_targets(self) -> Iterator[Path]:
        for start in range(1, len(self.path.parts)):
            name = Path(*self.path.parts[start:])
            if ".." not in name.parts:
                yield from map(self._target, dict.fromkeys([stem_of(name), name.as_posix()]))

    def _is_named_in(self, analysis: Analysis) -> bool:
        return Path(analysis.image.file or "").resolve() == self.path.resolve()

    def _is_of_another_film(self, analysis: Analysis) -> bool:
        return (
            not self._is_named_in(analysis)
            and Path(analysis.image.file or "").is_file()
            and not analysis.image.may_be(sha256=sha256_of(self.path))
        )

    def _must_keep(self, earlier: Analysis) -> bool:
        # Corrections that came from a start would be lost without one.
        return analysis_file.is_readers_work(earlier) or (
            earlier.edited and not self.settings.start
        )

    def _keep(self, target: Path, work: Analysis, model: Model) -> Analysis:
        radiograph = read_compact(self.path)
        if not radiograph.is_that_of(work):
            raise OsteolineError(f"{target} holds a reader's work on another image")
        if not work.readings and not any(
            part.joints or part.measures or part.grades or (part.bones and not model.anatomy.joints)
            for part in work.parts
        ):
            raise OsteolineError(
                f"{target} holds a reader's unmeasured work and was left as it is;"
                f" use --start {target.parent} with another -o"
            )
        if _lacks_spaces(work):
            work = measure_spaces(radiograph, work, model.anatomy)
        overlay.write_pictures(_stem(target), radiograph, state_side(work, self.laterality))
        return work

    def _is_current(self, target: Path, earlier: Analysis) -> bool:
        if earlier.image.sha256 != sha256_of(self.path):
            # If the new image fails, the old one's result must not pass for its own.
            if self._is_named_in(earlier) and not earlier.edited:
                for path in [target, *overlay.picture_paths(_stem(target))]:
                    path.unlink(missing_ok=True)
            return False
        return earlier.methods.get(SETTINGS) == self._fingerprint()

    def _refresh(self, target: Path, analysis: Analysis) -> None:
        """Follow a film that has moved, and draw what an interrupted run did not."""
        if not self._is_named_in(analysis):
            moved = analysis.model_copy(deep=True)
            moved.image.file = str(self.path.resolve())
            _replace(target, analysis, moved)
        saved, pictures = target.stat().st_mtime_ns, overlay.picture_paths(_stem(target))
        if not all(path.exists() and path.stat().st_mtime_ns >= saved for path in pictures):
            overlay.write_pictures(_stem(target), read_compact(self.path), analysis)

    def _analyze(self, target: Path, earlier: Analysis | None, model: Model) -> Analysis:
        radiograph = read_compact(self.path, self.spacing)
        fingerprint, start = self._fingerprint(), self._start()
        radiograph = replace(radiograph, projection=self.view or radiograph.projection)
        analysis = analyze(
            radiograph,
            start=analysis_file.load(start) if start else None,
            laterality=self.laterality,
            anatomy=model,
            **self.settings.methods,
        )
        analysis.methods[SETTINGS] = fingerprint
        _replace(target, earlier, analysis_file.sealed(analysis))
        overlay.write_pictures(_stem(target), radiograph, analysis)
        return analysis

    def _start(self) -> Path | None:
        if not self.settings.start:
            return None
        path = self.settings.start / (self.stem + analysis_file.SUFFIX)
        if not path.exists():
            raise OsteolineError(f"there is no {path} to start from")
        return path

    def _fingerprint(self) -> str:
        start = self._start()
        given = self.spacing, self.laterality, self.view
        return self.settings.fingerprint(*given, start and sha256_of(start))


def state_side(analysis: Analysis, laterality: Side | None) -> Analysis:
    """Give a lone hand the side that its file lacks, in memory only."""
    if len(analysis.parts) == 1 and not analysis.parts[0].laterality_edited:
        analysis.parts[0].laterality = analysis.parts[0].laterality or laterality
    return analysis


def _lacks_spaces(analysis: Analysis) -> bool:
    """Whether only its erosions were measured, as release 0.1.0 did."""
    joints = [joint for part in analysis.parts for joint in part.joints.values()]
    tried = any(joint.space or joint.stale or joint.space_mm for joint in joints)
    return any(part.margins for part in analysis.parts) and not tried


def _earlier(target: Path) -> Analysis | None:
    try:
        return analysis_file.load(target) if target.exists() else None
    except OsteolineError as error:
        raise OsteolineError(f"{error}; it was left as it is") from error


def _replace(target: Path, earlier: Analysis | None, analysis: Analysis) -> None:
    # A reader may have saved the file while the film was being analyzed.
    if (now := _earlier(target)) and now != earlier and analysis_file.is_readers_work(now):
        raise OsteolineError(f"a reader saved {target} meanwhile; run the batch again to use it")
    analysis_file.save(analysis, target)


def _stem(target: Path) -> Path:
    return target.with_name(target.name.removesuffix(analysis_file.SUFFIX))
