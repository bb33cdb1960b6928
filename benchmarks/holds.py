"""Measuring how long the GUI thread is held."""

import os
import time

import numpy as np
from qtpy.QtCore import QEventLoop, QTimer

# On a busy machine, OSTEOLINE_CLOCK=thread_time counts only the GUI thread's own work.
CLOCK = getattr(time, os.environ.get("OSTEOLINE_CLOCK", "perf_counter"))


class Watch:
    """Finds the longest gap between the beats of a timer on the GUI thread."""

    def __init__(self, viewer, busy):
        self.viewer, self.busy, self.painted = viewer, busy, 0.0
        draws = viewer.window._qt_viewer.canvas.events.draw
        draws.connect(self.paint_starts, position="first")
        draws.connect(self.paint_ends, position="last")

    def paint_starts(self, event):
        self.started = CLOCK()

    def paint_ends(self, event):
        self.painted += CLOCK() - self.started

    def now(self):
        return CLOCK() - self.painted

    def __call__(self, action, reached=lambda: True):
        """The longest hold, the time until `reached`, and the time until all is done."""
        loop, timer, beats, arrived = QEventLoop(), QTimer(interval=2), [self.now()], []

        def beat():
            beats.append(self.now())
            if not arrived and reached():
                arrived.append(beats[-1])
            if not self.busy():
                loop.quit()

        timer.timeout.connect(beat)
        timer.start()
        action()
        beats.append(self.now())
        loop.exec()
        timer.stop()
        return (
            float(np.diff(beats).max()),
            (arrived or beats[-1:])[0] - beats[0],
            beats[-1] - beats[0],
        )
