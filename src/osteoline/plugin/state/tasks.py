"""Work off the GUI thread, with its outcome delivered on it."""

import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

from qtpy.compat import isalive
from qtpy.QtCore import QCoreApplication, QEventLoop, QObject, Qt, Signal

Callback = Callable[[Any], object]
T = TypeVar("T")


class Task:
    """One piece of work. A cancelled task delivers nothing; a generator stops at its next yield."""

    def __init__(self) -> None:
        self.cancelled = self.finished = False

    def cancel(self) -> None:
        self.cancelled = True


class Tasks(QObject):
    """Runs tasks. With one thread, they run in the order in which they were given."""

    _delivery = Signal(object)

    def __init__(self, threads: int) -> None:
        super().__init__()
        self._pool = ThreadPoolExecutor(threads, "osteoline")
        self.running: set[Task] = set()
        self._delivery.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def run(
        self,
        work: Callable[[], Any],
        done: Callback | None,
        failed: Callback,
        progress: Callback | None = None,
    ) -> Task:
        task = Task()

        def in_background() -> None:
            try:
                result = None if task.cancelled else work()
                if inspect.isgenerator(result):
                    steps, result = result, None
                    try:
                        while not task.cancelled:
                            self._delivery.emit((task, progress, next(steps), False))
                    except StopIteration as end:
                        result = end.value
                self._delivery.emit((task, done, result, True))
            except Exception as error:
                self._delivery.emit((task, failed, error, True))

        self.running.add(task)
        self._pool.submit(in_background)
        return task

    def _deliver(self, delivery: tuple[Task, Callback | None, Any, bool]) -> None:
        task, callback, value, last = delivery
        if last:
            task.finished = True
            self.running.discard(task)
        if callback and not task.cancelled and not _is_orphaned(callback):
            callback(value)


def _is_orphaned(callback: Callback) -> bool:
    """Whether it is a method of a widget that was closed meanwhile."""
    owner = getattr(getattr(callback, "func", callback), "__self__", None)
    return isinstance(owner, QObject) and not isalive(owner)


def waited_for(work: Callable[[], T]) -> T:
    """The result of `work`, for callers that napari lets no task return to later.

    Meanwhile the window is painted and tasks deliver; clicks and keys wait.
    """
    if QCoreApplication.instance() is None:
        return work()
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(work)
        while not wait([future], timeout=0.01).done:
            QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    return future.result()
