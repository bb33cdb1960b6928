"""Model folders: an anatomy and what was learned for it, as JSON, `.npz` and ONNX."""

import hashlib
import zipfile
from collections.abc import Callable
from functools import cached_property, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from osteoline.core.anatomy import Anatomy
from osteoline.core.erosion.classifier import FeatureClassifier
from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array
from osteoline.core.locate.finder import Finder
from osteoline.core.locate.heatmap_locator import HeatmapLocator
from osteoline.core.locate.layouts import PATCH_STEPS_MM
from osteoline.core.locate.llm_locator import LlmLocator
from osteoline.core.locate.prior import LandmarkPrior
from osteoline.core.network import Network
from osteoline.core.outline import outliner
from osteoline.core.outline.learned import EDGE_LAYOUT, SEARCH_LAYOUT, LearnedEvidence
from osteoline.core.outline.outliner import Outliner
from osteoline.core.outline.profiles import ProfileModel
from osteoline.core.shape.model import ShapeModel
from osteoline.core.stages.classify import Classifier
from osteoline.core.stages.locate import Locator
from osteoline.io.arrays import load_arrays

BUNDLED = Path(__file__).parent.parent / "models"

T = TypeVar("T")


class Model:
    """A model folder. Each file is read when a method first needs it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._loaded: dict[str, Any] = {}
        self.anatomy = self._load(
            "anatomy.json", lambda p: Anatomy.model_validate_json(p.read_bytes())
        )

    @cached_property
    def version(self) -> str:
        """The anatomy's name and a hash of the folder's files."""
        digest = hashlib.sha256()
        for path in sorted(self.folder.iterdir()):
            if path.suffix in (".onnx", ".npz"):
                digest.update(path.read_bytes())
        return f"{self.anatomy.name} {digest.hexdigest()[:12]}"

    @property
    def finder(self) -> Finder:
        return Finder(self.network("finder"), self.anatomy)

    @property
    def shapes(self) -> dict[str, ShapeModel]:
        return self.arrays("shapes", dict[str, ShapeModel])

    @property
    def profiles(self) -> dict[str, ProfileModel]:
        return self.arrays("profiles", dict[str, ProfileModel])

    def locator(self, name: str) -> Locator:
        return _chosen(LOCATORS, name, "locator")(self)

    def outliner(self, name: str) -> Outliner:
        return _chosen(OUTLINERS, name, "outliner")(self)

    def classifier(self, name: str) -> Classifier:
        return _chosen(CLASSIFIERS, name, "classifier")(self)

    def network(self, name: str) -> Network:
        return self._load(f"{name}.onnx", lambda path: Network(path.read_bytes()))

    def arrays(self, name: str, kind: type[T]) -> T:
        return self._load(f"{name}.npz", lambda path: load_arrays(path, kind))

    def _load(self, name: str, read: Callable[[Path], T]) -> T:
        if name not in self._loaded:
            try:
                self._loaded[name] = read(self.folder / name)
            except FileNotFoundError as error:
                raise OsteolineError(f"the model folder {self.folder} has no {name}") from error
            except (OSError, ValueError, KeyError, ValidationError, zipfile.BadZipFile) as error:
                raise OsteolineError(
                    f"{self.folder / name} is damaged or of a newer format"
                ) from error
        return self._loaded[name]


def heatmap_locator(model: Model) -> HeatmapLocator:
    return HeatmapLocator(
        model.anatomy,
        model.network("coarse"),
        {name: model.network(name) for name in PATCH_STEPS_MM},
        model.arrays("prior", LandmarkPrior),
        model.arrays("confidence", dict[str, Array])["weights"],
    )


def _edges(model: Model) -> LearnedEvidence:
    return LearnedEvidence(model.network("edge"), EDGE_LAYOUT, both_ways=True)


def _learned_outliner(model: Model) -> Outliner:
    evidence = LearnedEvidence(model.network("search"), SEARCH_LAYOUT)
    search = outliner.learned_search(model.shapes, evidence)
    return Outliner(search, outliner.learned_snakes, _edges(model))


def _paper_outliner(model: Model, snakes: bool) -> Outliner:
    refine = outliner.paper_snakes(model.profiles) if snakes else outliner.no_snakes
    return Outliner(outliner.paper_search(model.shapes, model.profiles), refine, _edges(model))


# The first of each is the default.
LOCATORS: dict[str, Callable[[Model], Locator]] = {
    "heatmap": heatmap_locator,
    "llm": lambda model: model.arrays("llm", LlmLocator),
}
OUTLINERS: dict[str, Callable[[Model], Outliner]] = {
    "learned": _learned_outliner,
    "gvf": lambda model: _paper_outliner(model, snakes=True),
    "asm": lambda model: _paper_outliner(model, snakes=False),
}
CLASSIFIERS: dict[str, Callable[[Model], Classifier]] = {
    "features": lambda model: model.arrays("erosion", FeatureClassifier),
}


def _chosen(methods: dict[str, T], name: str, kind: str) -> T:
    if name not in methods:
        raise OsteolineError(f"there is no {kind} named {name!r}; choose from {', '.join(methods)}")
    return methods[name]


def load_model(anatomy: str | PathLike[str] | Model = "hand") -> Model:
    """A bundled model by name, or a model folder by path."""
    if isinstance(anatomy, Model):
        return anatomy
    bundled = sorted(path.parent.name for path in BUNDLED.glob("*/anatomy.json"))
    folder = BUNDLED / anatomy if anatomy in bundled else Path(anatomy).resolve()
    if not folder.is_dir():
        raise OsteolineError(
            f"{anatomy} is no model folder or bundled anatomy ({', '.join(bundled)})"
        )
    return _open(folder, max((path.stat().st_mtime_ns for path in folder.iterdir()), default=0))


@lru_cache(maxsize=4)
def _open(folder: Path, modified: int) -> Model:
    return Model(folder)
