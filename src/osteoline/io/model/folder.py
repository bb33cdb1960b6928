"""Model folders: an anatomy and what was learned for it, as JSON, `.npz` and ONNX."""

import hashlib
from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, cast

from osteoline.core.anatomy import Anatomy
from osteoline.core.erosion.stretch import Classifier
from osteoline.core.errors import OsteolineError
from osteoline.core.locate.finder import Finder
from osteoline.core.network import Network
from osteoline.core.outline.outliner import Outliner
from osteoline.core.outline.profiles import ProfileModel
from osteoline.core.shape.model import ShapeModel
from osteoline.core.stages.locate import FilmLocator, Locator
from osteoline.io.model import methods
from osteoline.io.model.arrays import load_arrays
from osteoline.io.model.files import BUNDLED, read_anatomy, read_model_file, read_network
from osteoline.options import DEFAULT_ANATOMY, METHODS

T = TypeVar("T")


class Model:
    """A model folder. Each file is read when a method first needs it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._loaded: dict[str, Any] = {}
        self.base: Model | None = None
        self.anatomy = self._load("anatomy.json", read_anatomy)
        if base := self.anatomy.base:
            if base not in bundled_names():
                raise OsteolineError(f"{folder} builds on {base!r}, which is no bundled model")
            self.base = load_model(base)

    def has(self, name: str) -> bool:
        """Whether the folder or its base holds the file."""
        return (self.folder / name).exists() or bool(self.base and self.base.has(name))

    @cached_property
    def version(self) -> str:
        """The anatomy's name and a hash of the folder's files."""
        digest = hashlib.sha256()
        if self.base:
            digest.update((self.base.version + self.anatomy.model_dump_json()).encode())
        for path in sorted(self.folder.iterdir()):
            if path.suffix in (".onnx", ".npz"):
                digest.update(read_model_file(self.folder, path.name, Path.read_bytes))
        return f"{self.anatomy.name} {digest.hexdigest()[:12]}"

    @property
    def finder(self) -> Finder:
        return Finder(self.network("finder"), self.anatomy)

    @property
    def shapes(self) -> dict[str, ShapeModel]:
        return self.per_bone("shapes", dict[str, ShapeModel])

    @property
    def profiles(self) -> dict[str, ProfileModel]:
        return self.per_bone("profiles", dict[str, ProfileModel])

    def methods(self, kind: str) -> tuple[str, ...]:
        """The names of the locators, outliners or classifiers it holds, its default first."""
        return tuple(self.anatomy.methods.get(kind, METHODS[kind].implied))

    def method(self, kind: str, name: str | None = None) -> str:
        """The name given or else the default's, provided that the model holds that method."""
        held = self.methods(kind)
        if not held:
            raise OsteolineError(f"the {self.anatomy.name} model has no {kind}")
        name = name or held[0]
        choice = f"choose from {', '.join(held)}"
        if name not in METHODS[kind].names:
            raise OsteolineError(f"there is no {kind} named {name!r}; {choice}")
        if name not in held:
            raise OsteolineError(f"the {self.anatomy.name} model has no {kind} {name!r}; {choice}")
        return name

    def locator(self, name: str | None = None) -> Locator | FilmLocator:
        return cast(Locator | FilmLocator, self._built("locator", name))

    def film_locator(self, name: str | None = None) -> FilmLocator:
        """The locator, behind the finder if it needs one."""
        locator = self.locator(name)
        if isinstance(locator, FilmLocator):
            return locator
        return FilmLocator.framed(self.finder, locator)

    def outliner(self, name: str | None = None) -> Outliner:
        return cast(Outliner, self._built("outliner", name))

    def classifier(self, name: str | None = None) -> Classifier:
        return cast(Classifier, self._built("classifier", name))

    def _built(self, kind: str, name: str | None) -> object:
        return methods.BUILDERS[kind][self.method(kind, name)](self)

    def network(self, name: str) -> Network:
        return self._load(f"{name}.onnx", read_network)

    def arrays(self, name: str, kind: type[T]) -> T:
        return self._load(f"{name}.npz", lambda path: load_arrays(path, kind))

    def per_bone(self, name: str, kind: type[dict[str, T]]) -> dict[str, T]:
        """The folder's entries for its bones, and the base's for those that it lacks."""
        inherited = self.base.per_bone(name, kind) if self.base else {}
        entries = inherited | self.arrays(name, kind)
        return {bone: entries[bone] for bone in self.anatomy.bones if bone in entries}

    def _load(self, name: str, read: Callable[[Path], T]) -> T:
        if name not in self._loaded:
            if self.base and self.base.has(name) and not (self.folder / name).exists():
                return self.base._load(name, read)
            self._loaded[name] = read_model_file(self.folder, name, read)
        return self._loaded[name]


@cache
def bundled_names() -> list[str]:
    return sorted(path.parent.name for path in BUNDLED.glob("*/anatomy.json"))


@cache
def bundled_anatomy(name: str) -> Anatomy | None:
    """For a name that comes from a file, and so is never taken for a path."""
    return load_model(name).anatomy if name in bundled_names() else None


def load_model(anatomy: str | PathLike[str] | Model = DEFAULT_ANATOMY) -> Model:
    """A bundled model by name, or a model folder by path."""
    if isinstance(anatomy, Model):
        return anatomy
    bundled = bundled_names()
    folder = BUNDLED / anatomy if anatomy in bundled else Path(anatomy).resolve()
    if not folder.is_dir():
        raise OsteolineError(
            f"{anatomy} is no model folder or bundled anatomy ({', '.join(bundled)})"
        )
    return _open(folder, max((path.lstat().st_mtime_ns for path in folder.iterdir()), default=0))


@lru_cache(maxsize=4)
def _open(folder: Path, modified: int) -> Model:
    return Model(folder)
