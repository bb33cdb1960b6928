"""The default locator: a coarse heatmap network, a shape prior, then patch networks."""

from dataclasses import dataclass

import numpy as np

from osteoline.core.anatomy import Anatomy, Look
from osteoline.core.geometry import MIRROR, Array, lengths, rotation
from osteoline.core.locate import layouts
from osteoline.core.locate.frames import pointing, upright
from osteoline.core.locate.heatmaps import contrast_channels, peaks, probabilities
from osteoline.core.locate.prior import LandmarkPrior, deviation
from osteoline.core.network import Network, logistic
from osteoline.core.view import View, grid

_BATCH = 5


def patch_heads(anatomy: Anatomy) -> tuple[Array, Array]:
    """Each landmark's channel in a patch network, and whether its patch is mirrored.

    In a symmetric part, a left landmark is read as the mirror image of its right twin.
    """
    seen_as = [anatomy.twin(name) if name.endswith("_L") else name for name in anatomy.names]
    channels = list(dict.fromkeys(seen_as))
    return np.array([channels.index(name) for name in seen_as]), np.not_equal(
        seen_as, anatomy.names
    )


@dataclass(frozen=True)
class HeatmapLocator:
    anatomy: Anatomy
    coarse: Network
    patches: dict[str, Network]
    prior: LandmarkPrior
    calibration: Array
    """Logistic weights from the signs of doubt to a confidence, the intercept last."""

    def __call__(self, frame: View) -> tuple[Array, Array | None]:
        """The landmarks in a roughly upright frame, and each one's chance of being within 2 mm."""
        points, doubts = self.measure(frame)
        confidence = logistic(doubts @ self.calibration[:-1] + self.calibration[-1])
        if self.anatomy.chained:
            # Fingertips look alike; only the joint below tells whose tip was found.
            ends = self.anatomy.bone_ends
            below, tips = ends[~np.isin(ends[:, 1], ends[:, 0])].T
            confidence[tips] = np.minimum(confidence[tips], 3 * confidence[below])
        return points, confidence

    def measure(self, frame: View) -> tuple[Array, Array]:
        """The landmarks, and the (landmarks, signs) signs of doubt about them."""
        view, _ = upright(frame, self._coarse(frame)[0], self.anatomy)
        rough, rough_mass, rough_spread = self._coarse(view)
        first = self._look(view, rough, self.anatomy.looks[0])
        looks = [first, *(self._look(view, first[0], look) for look in self.anatomy.looks[1:])]
        points, mass, spread = (np.mean(values, axis=0) for values in zip(*looks, strict=True))
        discord = np.mean([lengths(look[0] - points) for look in looks], axis=0)
        points = np.where(view.covers(rough)[:, None], points, rough)
        surprise = deviation(points, *self.prior.expect(points, self.prior.strays(points)))
        doubts = [
            np.log(spread + 0.1),
            np.log(1.01 - mass),
            np.log(rough_spread + 0.1),
            np.log(1.01 - rough_mass),
            np.log1p(lengths(points - rough)),
            np.log(0.1 + discord),
            np.log1p(surprise),
        ]
        return frame.from_pixels(view.to_pixels(points)), np.stack(doubts, axis=1)

    def _coarse(self, view: View) -> tuple[Array, Array, Array]:
        picture = view.crop(layouts.COARSE_SHAPE, layouts.COARSE_STEP_MM)
        maps = probabilities(self.coarse(contrast_channels(picture)[None])[0])
        return read_with_prior(maps, self.prior)

    def _look(self, view: View, points: Array, look: Look) -> tuple[Array, Array, Array]:
        """One patch network's reading of each landmark, with its probability and spread."""
        step, matrix = look.step, look.scale * rotation(look.turn)
        heads, mirrored = patch_heads(self.anatomy)
        turns = np.array([pointing(way) @ matrix for way in self.anatomy.directions(points)])
        turns[mirrored] @= MIRROR

        def patch(index: int) -> Array:
            frame = view.through(turns[index], points[index])
            return contrast_channels(frame.crop(layouts.PATCH_SHAPE, step))

        groups = np.array_split(np.arange(len(points)), len(points) // _BATCH + 1)
        outputs = self.patches[look.network].each(np.array([*map(patch, g)]) for g in groups)
        own = [out[np.arange(len(g)), heads[g]] for out, g in zip(outputs, groups, strict=True)]
        maps, cell = probabilities(np.concatenate(own)), layouts.PATCH_CELL * step
        central = np.exp(-0.5 * (lengths(grid(maps.shape[1:], cell)) / 4) ** 2)
        cells, mass, spread = peaks(maps, 3, central)
        return points + (turns @ cells[..., None])[..., 0] * cell, mass, spread * cell


def read_with_prior(maps: Array, prior: LandmarkPrior) -> tuple[Array, Array, Array]:
    """Read coarse heatmaps; a stray landmark is read again where the others expect it."""
    cells, mass, spread = peaks(maps, 2)
    points = cells * layouts.COARSE_CELL_MM
    strays = prior.strays(points)
    if strays.any():
        mean, precision = prior.expect(points, strays)
        places = grid(maps.shape[1:], layouts.COARSE_CELL_MM)
        distance = deviation(places, mean[strays, None, None], precision[strays, None, None])
        # Deformed hands are far from the prior, so it is doubled in width. The floor
        # lets it place a landmark for which the network has no second candidate.
        guide = np.exp(-0.5 * (distance / 2) ** 2)
        cells, mass[strays], spread[strays] = peaks(maps[strays] + 1e-6, 2, guide)
        points[strays] = cells * layouts.COARSE_CELL_MM
    return points, np.minimum(mass, 1), spread
