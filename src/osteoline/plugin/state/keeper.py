"""Keeping each change safe in the background, and offering what a crash left unsaved."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from psygnal import Signal

from osteoline.core.corrections.merging import restored
from osteoline.io import analysis_file
from osteoline.plugin.state import keeping
from osteoline.plugin.state.study import Study
from osteoline.plugin.state.tasks import Tasks

if TYPE_CHECKING:
    from osteoline.plugin.state.workspace import Workspace


class Keeper:
    changed = Signal()
    """A write failed or succeeded at last, or unsaved work was found."""

    def __init__(self, workspace: "Workspace") -> None:
        self._workspace, self._writes = workspace, Tasks(threads=1)
        self._failures: dict[Study, str] = {}

    @property
    def busy(self) -> bool:
        return bool(self._writes.running)

    @property
    def warning(self) -> str:
        """Which work could not be written. It stands until it is, whichever film is on screen."""
        failures = [(study, cause) for study, cause in self._failures.items() if study.unsaved]
        return "\n".join(f"{study.name} is not saved: {cause}" for study, cause in failures[-2:])

    def keep(self, study: Study) -> None:
        outcome = partial(self._kept, study)
        self._writes.run(partial(keeping.keep, study), outcome, outcome)

    def _kept(self, study: Study, error: Exception | None) -> None:
        self._failures.pop(study, None)
        if error:
            # An OSError's own text holds the path, which may name the visit.
            self._failures[study] = getattr(error, "strerror", None) or str(error)
            self._workspace.viewer.status = self.warning
        self.changed.emit()

    def look_for_lost_work(self, study: Study) -> None:
        def found(copy: Path | None) -> None:
            study.recovered = copy
            self.changed.emit()

        ids = [one.id for one in self._workspace.studies]
        # An image that is no radiograph has none.
        self._writes.run(partial(keeping.left_behind, study, ids), found, lambda _: None)

    def recover(self, restore: bool) -> None:
        """Restore, or throw away, the unsaved work that was found for the current film."""
        if not (study := self._workspace.study) or not (copy := study.recovered):
            return
        if restore:
            analysis = restored(analysis_file.load(copy), study.analysis)
            self._workspace.commit(analysis, "Restore unsaved work")

        def remove() -> None:
            keeping.keep(study)
            copy.unlink(missing_ok=True)

        self._writes.run(
            remove, lambda _: self.look_for_lost_work(study), partial(self._kept, study)
        )
