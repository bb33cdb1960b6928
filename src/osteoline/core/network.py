"""Small neural networks, run by onnxruntime."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import onnxruntime

from osteoline.core.cores import threads
from osteoline.core.geometry import Array

# One pool of memory for all networks; a pool each would keep each one's largest pass.
onnxruntime.create_and_register_allocator(
    onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    ),
    None,
)


class Network:
    """A network with one input and one output."""

    def __init__(self, onnx: bytes) -> None:
        self.onnx = onnx
        options = onnxruntime.SessionOptions()
        # Passes are too small to share out well, so `each` runs whole ones side by side.
        options.intra_op_num_threads = 1
        options.add_session_config_entry("session.use_env_allocators", "1")
        self._session = onnxruntime.InferenceSession(onnx, options, ["CPUExecutionProvider"])

    def __call__(self, batch: Array) -> Array:
        return self._session.run(None, {"input": batch})[0]

    def each(self, batches: Iterable[Array]) -> Iterator[Array]:
        """The outputs, in order. Threads work on them while the caller makes the next inputs."""
        return (
            map(self, batches)
            if threads() < 2
            else _pool(os.getpid(), threads()).map(self, batches)
        )


@cache
def _pool(process: int, size: int) -> ThreadPoolExecutor:
    """One for each process, since a forked one inherits the pool but not its threads."""
    return ThreadPoolExecutor(size, "osteoline-network")


def logistic(log_odds: Array) -> Array:
    """The probability for log-odds, in a form that cannot overflow."""
    return (1 + np.tanh(log_odds / 2)) / 2
