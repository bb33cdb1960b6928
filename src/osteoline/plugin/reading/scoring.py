"""The form for a reader's own Sharp/van der Heijde grades."""

from collections.abc import Iterable
from functools import partial
from itertools import combinations

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QComboBox, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from osteoline.core.corrections.film import with_grades
from osteoline.core.corrections.parts import part_at
from osteoline.core.errors import OsteolineError
from osteoline.core.grading import SCALES, agreement, total
from osteoline.core.record import Analysis, Part
from osteoline.core.record.reading import Grades
from osteoline.plugin.controls.basic import bind, button, hand_names, label, lay_out, row
from osteoline.plugin.reading.worklist import Worklist
from osteoline.plugin.state.workspace import Workspace

# Each scale has a column of sites and, beside it, a column of grades.
_CELLS = {
    (scale, site): (line, 2 * place + 1)
    for place, scale in enumerate(SCALES)
    for line, site in enumerate(SCALES[scale].sites)
}
# Both scales of a joint come together, so that it is looked at once.
_SHARED = [cell for cell in _CELLS if all(cell[1] in scale.sites for scale in SCALES.values())]
_ORDER = sorted(_SHARED, key=_CELLS.__getitem__) + [cell for cell in _CELLS if cell not in _SHARED]


class ScoreForm(QWidget):
    def __init__(self, workspace: Workspace, worklist: Worklist) -> None:
        super().__init__()
        self._workspace, self._worklist, make = workspace, worklist, partial(button, workspace)
        self._study: object = None
        self.hand = QComboBox()
        self.table = self._new_table()
        self.grades = [make(str(grade), partial(self.give, grade)) for grade in range(6)]
        self.unscorable = make("n/a", partial(self.give, None), "It cannot be scored (X)")
        self.clear = make("Clear", self._clear, "Remove this grade (Backspace)")
        self.rest = make("0 for the rest", self._zero_the_rest, "Give 0 to every empty site")
        self.compare = make("Agreement", self._compare, "Between readers, over all cases")
        self.totals, self.agreement = label(), label()
        self.agreement.hide()
        keys = row(*self.grades, self.unscorable, self.clear)
        for widget in (*self.grades, self.unscorable, self.clear):
            widget.setStyleSheet("min-width: 20px; padding: 3px 2px;")
        top = row(self.hand, self.rest, self.compare)
        lay_out(self, top, keys, self.table, self.totals, self.agreement)
        for key, widget in [
            *enumerate(self.grades),
            ("X", self.unscorable),
            ("Backspace", self.clear),
        ]:
            bind(self, str(key), widget.click)
        self.hand.activated.connect(self._hand_chosen)
        self.table.currentCellChanged.connect(self._visit)
        self.table.cellClicked.connect(self._visit)
        workspace.changed.connect(self.refresh)
        workspace.selected.connect(self._follow)
        self.refresh()

    def _new_table(self) -> QTableWidget:
        table = QTableWidget(max(len(scale.sites) for scale in SCALES.values()), 2 * len(SCALES))
        headings = [
            (name.title(), f"0-{len(scale.meanings) - 1}") for name, scale in SCALES.items()
        ]
        table.setHorizontalHeaderLabels([text for pair in headings for text in pair])
        table.setEditTriggers(table.EditTrigger.NoEditTriggers)
        table.setSelectionMode(table.SelectionMode.SingleSelection)
        table.setWordWrap(False)
        table.setStyleSheet(
            "QHeaderView::section { padding: 1px; } QTableView::item { padding: 0px; }"
        )
        table.verticalHeader().hide()
        table.verticalHeader().setMinimumSectionSize(1)
        table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 4)
        for (_, site), (line, column) in _CELLS.items():
            table.setItem(line, column - 1, QTableWidgetItem(site))
            table.setItem(line, column, grade := QTableWidgetItem())
            grade.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
            table.setColumnWidth(column, 32)
        table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        table.horizontalHeader().setSectionResizeMode(2, QHeaderView.ResizeMode.Stretch)
        return table

    @property
    def _cell(self) -> tuple[str, str] | None:
        place = (self.table.currentRow(), self.table.currentColumn() | 1)
        return next((cell for cell, at in _CELLS.items() if at == place), None)

    @property
    def _own(self) -> Grades:
        part = part_at(self._workspace.analysis, self.hand.currentIndex())
        return part.grades.get(self._worklist.reader, Grades())

    def refresh(self) -> None:
        analysis, study = self._workspace.analysis, self._workspace.study
        index = self.hand.currentIndex() if study is self._study else 0
        if study is not self._study:
            self._study = study
            self._mark(None)
        self.setEnabled(study is not None and analysis.anatomy == "hand")
        # A hand that was not found can still be scored.
        both = analysis.parts + [Part()] * (2 - len(analysis.parts))
        self.hand.clear()
        self.hand.addItems(hand_names(analysis.model_copy(update={"parts": both})))
        self.hand.setCurrentIndex(min(max(index, 0), len(both) - 1))
        own = self._own
        for (scale, site), place in _CELLS.items():
            grade = getattr(own, scale).get(site, "")
            self.table.item(*place).setText("n/a" if grade is None else str(grade))
        sums = [f"{scale.title()}: {total(own, scale)}" for scale in SCALES]
        text = "\n".join([*sums, f"This hand: {total(own)}"])
        self.totals.setText(text if self._worklist.reader else "Enter your reader id to score.")

    def step(self, by: int) -> bool:
        """Go to the next or previous site, on the other hand if need be; false if there is none."""
        cell, hand = self._cell, self.hand.currentIndex()
        hands, index = divmod(_ORDER.index(cell) + by if cell else 0, len(_ORDER))
        if hands and not 0 <= hand + hands < len(self._workspace.analysis.parts):
            self._workspace.say(f"That was the {'last' if by > 0 else 'first'} site.")
            return False
        if hands:
            self.hand.setCurrentIndex(hand + hands)
            self.refresh()
        self.table.setCurrentCell(*_CELLS[_ORDER[index]])
        return True

    def give(self, grade: int | None) -> None:
        scale, site = self._chosen()
        self._commit({scale: getattr(self._own, scale) | {site: grade}})
        if not self.step(1):
            self._mark(None)  # One more key would else replace the grade just given.

    def _clear(self) -> None:
        scale, site = self._chosen()
        self._commit({scale: {k: v for k, v in getattr(self._own, scale).items() if k != site}})

    def _zero_the_rest(self) -> None:
        zeros = {name: dict.fromkeys(scale.sites, 0) for name, scale in SCALES.items()}
        self._commit({name: zeros[name] | getattr(self._own, name) for name in SCALES})

    def _chosen(self) -> tuple[str, str]:
        if (cell := self._cell) is None:
            raise OsteolineError("select a site first, or press J")
        return cell

    def _commit(self, scales: dict[str, dict[str, int | None]]) -> None:
        workspace, index, reader = self._workspace, self.hand.currentIndex(), self._worklist.reader
        analysis = workspace.analysis
        for scale, values in scales.items():
            analysis = with_grades(analysis, index, reader, scale, values, workspace.blinded)
        workspace.commit(analysis, "Give a grade")

    def _hand_chosen(self) -> None:
        self._mark(None)
        self.refresh()
        self.step(1)

    def _visit(self) -> None:
        if cell := self._cell:
            self._mark(cell)
            self._workspace.select(self.hand.currentIndex(), cell[1])

    def _follow(self) -> None:
        chosen, cell = self._workspace.selection, self._cell
        if chosen and (chosen.part, chosen.joint) != (self.hand.currentIndex(), cell and cell[1]):
            self.hand.setCurrentIndex(chosen.part)
            self._mark(next((one for one in _ORDER if one[1] == chosen.joint), None))
            self.refresh()

    def _mark(self, cell: tuple[str, str] | None) -> None:
        self.table.blockSignals(True)
        self.table.setCurrentCell(*(_CELLS[cell] if cell else (-1, -1)))
        self.table.blockSignals(False)
        meanings = SCALES[cell[0] if cell else "erosion"].meanings
        for grade, widget in enumerate(self.grades):
            widget.setToolTip(meanings[grade] if grade < len(meanings) else "")

    def _compare(self) -> None:
        self._workspace.run(partial(_agreement_text, self._worklist.analyses()), self._compared)

    def _compared(self, text: str) -> None:
        self.agreement.setText(text)
        self.agreement.show()


def _agreement_text(analyses: Iterable[Analysis]) -> str:
    graded = [Analysis(parts=[Part(grades=p.grades) for p in one.parts]) for one in analyses]
    readers = sorted({reader for one in graded for part in one.parts for reader in part.grades})
    lines = []
    for first, second in combinations(readers, 2):
        for scale, found in agreement(graded, first, second).items():
            if found.sites:
                kappa = "undefined" if found.kappa is None else f"{found.kappa:.2f}"
                lines.append(
                    f"{first} and {second}, {scale}: weighted kappa {kappa}; the same grade at"
                    f" {found.exact:.0%} of {found.sites} sites; {second} gives"
                    f" {found.mean_difference:+.1f} a hand."
                )
    return "\n".join(lines) or "No site has been scored by two readers yet."
