"""Principal modes, and the four ways to choose their number (Langs 2003, section 3.1.2.2).

Each rule takes aligned (shapes, points, 2) shapes and returns a number of modes.
"""

from collections.abc import Callable

import numpy as np

from osteoline.core.geometry import Array, lengths

ModeRule = Callable[[Array], int]


def principal_modes(aligned: Array) -> tuple[Array, Array]:
    """The (modes, points, 2) unit eigenvectors and their variances, largest first."""
    deviations = (aligned - aligned.mean(axis=0)).reshape(len(aligned), -1)
    _, singular, vectors = np.linalg.svd(deviations, full_matrices=False)
    real = singular > 1e-9
    return vectors[real].reshape(-1, *aligned.shape[1:]), singular[real] ** 2 / (len(aligned) - 1)


def by_variance(fraction: float = 0.98) -> ModeRule:
    """The fewest modes that hold `fraction` of the variance."""

    def count(aligned: Array) -> int:
        variances = principal_modes(aligned)[1]
        return _leading(np.cumsum(variances) - variances < fraction * variances.sum())

    return count


def by_noise(sd: float) -> ModeRule:
    """The modes that vary more than noise of `sd`, as a share of the shape's norm."""
    return lambda aligned: _leading(principal_modes(aligned)[1] > sd**2)


def by_reconstruction(tolerance: float, leave_one_out: bool = False) -> ModeRule:
    """The fewest modes that rebuild every shape's points to within `tolerance` on average."""

    def needed(shape: Array, training: Array) -> int:
        modes = principal_modes(training)[0]
        deviation = shape - training.mean(axis=0)
        parts = np.tensordot(modes, deviation, 2)[:, None, None] * modes
        left = lengths(deviation - (np.cumsum(parts, axis=0) - parts)).mean(axis=1)
        return _leading(left > tolerance)

    return lambda aligned: max(
        needed(shape, np.delete(aligned, index, axis=0) if leave_one_out else aligned)
        for index, shape in enumerate(aligned)
    )


def by_broken_stick(aligned: Array) -> int:
    """The modes that hold more of the variance than the pieces of a randomly broken stick."""
    variances = principal_modes(aligned)[1]
    pieces = np.cumsum(1 / np.arange(len(variances), 0, -1))[::-1] / len(variances)
    return _leading(variances / variances.sum() > pieces)


def _leading(wanted: Array) -> int:
    return int(np.cumprod(wanted).sum())
