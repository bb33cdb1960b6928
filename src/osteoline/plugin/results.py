"""The table of joints under a widget, with its export."""

from collections.abc import Callable

from magicgui.widgets import Table
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QHeaderView

from osteoline.core.record import Analysis, Point
from osteoline.io.overlay import ERODED, FLAGGED
from osteoline.io.table import joint_rows

_HEADINGS = ["Joint", "Erosion\nprobability", "Extent", "Note"]


class JointTable(Table):
    """One row a joint. Clicking a row calls `go_to` with the joint's place in pixels."""

    def __init__(self, go_to: Callable[[Point], None]) -> None:
        super().__init__(name="table")
        self._places: list[Point | None] = []
        self._go_to = go_to
        self.read_only = True
        self.native.verticalHeader().hide()
        self.native.verticalHeader().setDefaultSectionSize(24)
        self.native.horizontalHeader().setStretchLastSection(True)
        self.native.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeToContents)
        self.native.cellClicked.connect(self._clicked)
        self.fill(Analysis())

    def fill(self, analysis: Analysis) -> None:
        cells, colours, self._places = [], [], []
        for row in joint_rows(analysis, ""):
            part = analysis.parts[int(row["hand"] or 1) - 1]
            name = str(row["joint"])
            label = (
                name if len(analysis.parts) == 1 else f"{name} ({row['hand']}, appears {part.side})"
            )
            if row["erosion_extent"] is None:
                cells.append([label, "", "", row["reason"] or ""])
                colours.append(FLAGGED)
            else:
                notes = ["eroded"] * bool(row["erosions"]) + ["edited"] * (row["edited"] == "yes")
                numbers = [f"{row['erosion_probability'] or 0:.0%}", f"{row['erosion_extent']:.1%}"]
                cells.append([label, *numbers, ", ".join(notes)])
                colours.append(ERODED if row["erosions"] else "")
            self._places.append(part.landmarks[name].point if name in part.landmarks else None)
        self.value = {"data": cells, "columns": _HEADINGS, "index": list(range(len(cells)))}
        for index, colour in enumerate(colours):
            if colour:
                self.native.item(index, 3).setForeground(QColor(colour))

    def _clicked(self, row: int, column: int) -> None:
        if place := self._places[row]:
            self._go_to(place)
