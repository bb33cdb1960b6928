"""Stepping through the cases of a folder, with the next one computed ahead."""

import hashlib
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from psygnal import Signal

from osteoline.core.errors import OsteolineError
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Analysis
from osteoline.plugin.reading.cases import Case, find_cases, prepared
from osteoline.plugin.state.study import Study
from osteoline.plugin.state.tasks import Task
from osteoline.plugin.state.workspace import Workspace


class Worklist:
    listed = Signal()
    """The cases, their order or their names changed."""
    updated = Signal(Case)
    """A case was marked, failed or came on screen."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.cases: list[Case] = []
        self.places: dict[Case, int] = {}
        self.reader = ""
        self.order_hidden = False
        self.wanted: Case | None = None
        """The case that is on screen, or will be as soon as it is ready."""
        self._shown: tuple[Case, Study] | None = None
        self._ready: dict[Case, Study] = {}
        self._loading: dict[Case, Task] = {}
        self._scan: Task | None = None
        self._model = workspace.model_choice
        workspace.changed.connect(self._note_marks)
        workspace.changed.connect(self._follow_the_model)
        workspace.canvas.settled.connect(self._look_ahead)

    def open(self, folder: Path, results: Path | None = None) -> None:
        self._workspace.say("Looking for cases…")
        self._workspace.run(partial(find_cases, folder, results), self._list)

    def hide_order(self, hidden: bool) -> None:
        """Shuffle the cases and call them by number, so that neither gives away the visit."""
        self.order_hidden = hidden
        if self.cases:
            self._list(self.cases)

    def title(self, case: Case) -> str:
        return f"Case {self.places[case] + 1}" if self.order_hidden else case.name

    def problem(self, case: Case) -> str:
        return "this film gave an error" if case.problem and self.order_hidden else case.problem

    def _list(self, cases: list[Case]) -> None:
        def scrambled(case: Case) -> bytes:
            return hashlib.sha256(case.name.encode(errors="replace")).digest()

        self.cases = sorted(cases, key=scrambled if self.order_hidden else lambda case: case.name)
        self.places = {case: index for index, case in enumerate(self.cases)}
        self.wanted = None
        self.listed.emit()
        if self._scan:
            self._scan.cancel()
        stored = ((case, case.stored_analysis()) for case in self.cases)
        self._scan = self._workspace.run(lambda: stored, self._scanned, progress=self._marked)

    def _marked(self, found: tuple[Case, Analysis | None]) -> None:
        case, analysis = found
        if case not in self._ready:
            case.take_stock(analysis)
            self.updated.emit(case)
        if self.wanted is None and self.reader not in case.read_by:
            self.go(case)

    def _scanned(self, _: None) -> None:
        if self.wanted is None:
            self.go(self.cases[0])

    def step(self, by: int) -> None:
        if self.wanted is None:
            raise OsteolineError("open a folder first")
        if 0 <= (index := self.places[self.wanted] + by) < len(self.cases):
            self.go(self.cases[index])
        else:
            self._workspace.say(f"That was the {'last' if by > 0 else 'first'} case.")

    def go(self, case: Case) -> None:
        self.wanted = case
        near = self._near()
        for other in [one for one in self._loading if one not in near]:
            self._loading.pop(other).cancel()
        self._ready = {c: study for c, study in self._ready.items() if c in near or study.unsaved}
        self.updated.emit(case)
        if case in self._ready:
            self._show(case)
        else:
            self._workspace.say(f"Preparing {self.title(case)}…")
            self._load(case)

    def _near(self) -> list[Case]:
        """The wanted case, the one before it and the one after it."""
        index = self.places[self.wanted] if self.wanted else 0
        return self.cases[max(index - 1, 0) : index + 2]

    def _look_ahead(self) -> None:
        if self.wanted in self._ready and not (ahead := self._near()[-1]).problem:
            self._load(ahead)

    def _load(self, case: Case) -> None:
        if case not in self._ready and case not in self._loading:
            work = partial(prepared, case, self._workspace.model_choice)
            done, failed = partial(self._loaded, case), partial(self._failed, case)
            self._loading[case] = self._workspace.run(work, done, failed)

    def _loaded(self, case: Case, study: Study) -> None:
        del self._loading[case]
        self._ready[case] = study
        if case is self.wanted:
            self._show(case)

    def _failed(self, case: Case, error: Exception) -> None:
        del self._loading[case]
        case.problem = str(error)
        if case is self.wanted:
            # The film before it must not stay on screen under this case's name.
            blank = Study(Radiograph(np.zeros((16, 16), np.float32)))
            blank.blank = True
            self._put(case, blank)
            self._workspace.say(f"{self.title(case)}: {self.problem(case)}")
        self.updated.emit(case)
        if not isinstance(error, OsteolineError | OSError):
            raise error

    def _show(self, case: Case) -> None:
        self._put(case, self._ready[case])
        self.updated.emit(case)
        if case.problem:
            self._workspace.say(f"{self.title(case)}: {self.problem(case)}")

    def _put(self, case: Case, study: Study) -> None:
        old, self._shown, study.name = self._shown, (case, study), self.title(case)
        self._workspace.open(study, instead_of=old[1] if old else None)

    def _note_marks(self) -> None:
        if self._shown and not self._shown[1].blank:
            case, study = self._shown
            case.take_stock(study.analysis)
            self.updated.emit(case)

    def _follow_the_model(self) -> None:
        """What was computed with another model is computed again."""
        if self._model == self._workspace.model_choice:
            return
        self._model = self._workspace.model_choice
        while self._loading:
            self._loading.popitem()[1].cancel()
        self._ready = {case: study for case, study in self._ready.items() if study.unsaved}
        if self.wanted and self.on_screen:
            self.go(self.wanted)

    @property
    def on_screen(self) -> bool:
        """Whether the current film is the wanted case."""
        return self._shown == (self.wanted, self._workspace.study)

    def analyses(self) -> Iterator[Analysis]:
        """Every case as it is saved, and every other open film. Files are read as it is used."""
        listed = {case.file for case in self.cases}
        others = [one.analysis for one in self._workspace.studies if one.file not in listed]
        stored = (case.stored_analysis() for case in list(self.cases))
        return filter(None, chain(others, stored))
