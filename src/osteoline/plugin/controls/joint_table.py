"""The table of joints and their erosions. It and the canvas select each other."""

from qtpy.QtGui import QColor, QIcon, QPixmap
from qtpy.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from osteoline.core.doubt import doubt
from osteoline.core.record import ESTIMATED, Analysis, Erosion
from osteoline.io.export.items import JointItem
from osteoline.io.pictures.strokes import EDITED, ERODED, FLAGGED
from osteoline.plugin.layers.figures import DIMMED
from osteoline.plugin.layers.selection import Selection
from osteoline.plugin.state.workspace import Workspace

_HEADINGS = ["Joint", "Erosion\nchance", "Eroded\nshare", "Space\nmm", "Note"]
_TIPS = [
    "",
    "The probability of an erosion",
    "The eroded share of the margins",
    "The mean width",
    "",
]


class JointTable(QTreeWidget):
    """One row a joint, with its erosions below it, and one row a measure."""

    def __init__(self, workspace: Workspace, doubtful_first: bool = False) -> None:
        super().__init__(columnCount=len(_HEADINGS), uniformRowHeights=True, indentation=10)
        self._workspace, self._doubtful_first = workspace, doubtful_first
        self._rows: list[tuple[QTreeWidgetItem, Selection]] = []
        self._order: dict[tuple[int, str], float] = {}
        self._ordered_for: object = None
        self.setRootIsDecorated(False)
        self.setItemsExpandable(False)
        self.setHeaderLabels(_HEADINGS)
        for column, tip in enumerate(_TIPS):
            self.headerItem().setToolTip(column, tip)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.setStyleSheet("QHeaderView::section { padding: 2px 4px; }")
        self.currentItemChanged.connect(self._picked)
        self.itemClicked.connect(self._picked)
        workspace.changed.connect(self._fill)
        workspace.selected.connect(self._follow)
        self._fill()

    def step(self, by: int) -> None:
        """Select the next or previous erosion, or joint without any."""
        stops = [n for n, (item, _) in enumerate(self._rows) if not item.childCount()]
        here = next((n for n, (item, _) in enumerate(self._rows) if item is self.currentItem()), -1)
        ahead = [n for n in stops[::by] if (n - here) * by > 0]
        if ahead:
            self._workspace.select(*self._rows[ahead[0]][1])
        elif stops:
            self._workspace.say(f"That was the {'last' if by > 0 else 'first'} joint.")

    @property
    def note(self) -> str:
        """The selected row's note in full, since its column is narrow."""
        item = self.currentItem()
        note = item and item.text(len(_HEADINGS) - 1)
        return f"{item.text(0)}: {note}" if note else ""

    def _picked(self, item: QTreeWidgetItem | None) -> None:
        if selection := next((one for row, one in self._rows if row is item), None):
            self._workspace.select(*selection)

    def _follow(self) -> None:
        item = next((row for row, one in self._rows if one == self._workspace.selection), None)
        self.blockSignals(True)
        self.setCurrentItem(item)
        self.blockSignals(False)

    def _fill(self) -> None:
        analysis = Analysis() if self._workspace.blinded else self._workspace.analysis
        scrolled = self.verticalScrollBar().value()
        self._rows = []
        self.clear()
        estimated = analysis.image.spacing_source == ESTIMATED
        self.headerItem().setText(3, _HEADINGS[3] + ", est." * estimated)
        only_measures = any(part.measures and not part.joints for part in analysis.parts)
        self.headerItem().setText(0, "Measure" if only_measures else _HEADINGS[0])
        self.headerItem().setText(4, "Value" if only_measures else _HEADINGS[4])
        for index, name in self._joints(analysis):
            part = analysis.parts[index]
            cells, colour = _joint_cells(
                JointItem(analysis, index + 1, part, name, part.joints[name])
            )
            parent = self._add(self, [_named(analysis, index, name), *cells], colour, index, name)
            own = [one for one in part.erosions if one.joint == name]
            for erosion in sorted(own, key=lambda one: one.point):
                self._add(parent, *_erosion_cells(erosion), index, name, erosion)
        for index, part in enumerate(analysis.parts):
            for erosion in (one for one in part.erosions if one.joint not in part.joints):
                self._add(self, *_erosion_cells(erosion), index, erosion.joint, erosion)
            for name, measure in part.measures.items():
                unit = measure.unit + ", estimated" * (estimated and measure.unit == "mm")
                value = measure.reason if measure.value is None else f"{measure.value:.1f} {unit}"
                cells = [_named(analysis, index, name), "", "", "", value or ""]
                item = self._add(self, cells, FLAGGED * (measure.value is None), index, name)
                item.setToolTip(len(cells) - 1, measure.reason or measure.note)
        for column in (1, 2, 3):
            self.setColumnHidden(
                column, bool(self._rows) and not any(r.text(column) for r, _ in self._rows)
            )
        self.expandAll()
        self.verticalScrollBar().setValue(scrolled)
        self._follow()

    def _joints(self, analysis: Analysis) -> list[tuple[int, str]]:
        keys = [(index, name) for index, part in enumerate(analysis.parts) for name in part.joints]
        # A case keeps its order while it is read, so that no row moves from under the reader.
        if self._ordered_for is not self._workspace.study or set(keys) != set(self._order):
            self._ordered_for = self._workspace.study
            threshold = analysis.erosion_threshold
            self._order = {(i, name): doubt(analysis.parts[i], name, threshold) for i, name in keys}
        return sorted(keys, key=lambda key: -self._order[key]) if self._doubtful_first else keys

    def _add(
        self,
        parent: QTreeWidget | QTreeWidgetItem,
        cells: list[str],
        colour: str,
        part: int,
        joint: str | None,
        erosion: Erosion | None = None,
    ) -> QTreeWidgetItem:
        item = QTreeWidgetItem(parent, cells)
        item.setToolTip(len(cells) - 1, cells[-1])
        if colour:
            # A swatch stays legible in both themes, where coloured text would not.
            swatch = QPixmap(9, 9)
            swatch.fill(QColor(colour))
            item.setIcon(len(cells) - 1, QIcon(swatch))
        self._rows.append((item, Selection(part, joint, erosion)))
        return item


def _named(analysis: Analysis, index: int, name: str) -> str:
    return name if len(analysis.parts) == 1 else f"{index + 1}: {name}"


def _number(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def _joint_cells(item: JointItem) -> tuple[list[str], str]:
    joint, mark = item.joint, item.part.landmarks.get(item.name)
    numbers = [
        _number(joint.erosion_probability, ".0%"),
        _number(joint.erosion_extent, ".1%"),
        "closed" if joint.space and joint.space.closed else _number(joint.space_mm, ".2f"),
    ]
    if joint.stale:
        return [*numbers, f"stale: {joint.reason}"], DIMMED
    if joint.reason:
        return [*numbers, joint.reason], FLAGGED
    eroded, doubtful = bool(item.erosions), bool(mark and not mark.reliable)
    notes = ["eroded" * eroded, "edited" * item.edited, "landmark flagged" * doubtful]
    note = ", ".join(filter(None, [*notes, joint.space.reason if joint.space else None]))
    return [*numbers, note], ERODED * eroded or FLAGGED * doubtful


def _erosion_cells(erosion: Erosion) -> tuple[list[str], str]:
    state = erosion.verdict or ("yours" if erosion.edited else "to review")
    length = erosion.length_mm and f"{erosion.length_mm:.1f} mm long"
    note = ", ".join(text for text in (state, erosion.side, length) if text)
    colour = DIMMED if not erosion.counts else EDITED if erosion.edited else ERODED
    return [erosion.bone or "erosion", _number(erosion.probability, ".0%"), "", "", note], colour
