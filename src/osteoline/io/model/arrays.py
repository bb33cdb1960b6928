"""Nested dataclasses, lists and dictionaries of arrays, stored in one `.npz` without pickle."""

import io
from dataclasses import MISSING, fields, is_dataclass
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from osteoline.core.geometry import Array
from osteoline.io.files import write_atomically


def save_arrays(path: Path, value: Any) -> None:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **_flattened(value, ""))
    write_atomically(path, buffer.getvalue())


def load_arrays(path: Path, kind: Any) -> Any:
    """Rebuild a value of type `kind` that `save_arrays` stored."""
    tree: dict[str, Any] = {}
    with np.load(path) as archive:
        for key, array in archive.items():
            *folders, leaf = key.split("/")
            branch = tree
            for folder in folders:
                branch = branch.setdefault(folder, {})
            branch[leaf] = array.astype(float) if array.dtype.kind == "f" else array
    return _built(tree, kind)


def _flattened(value: Any, prefix: str) -> dict[str, Array]:
    if isinstance(value, int):
        value = np.array(value)
    if isinstance(value, np.ndarray):
        return {prefix[:-1]: value.astype(np.float32) if value.dtype.kind == "f" else value}
    if is_dataclass(value):
        value = {name: getattr(value, name) for name in get_type_hints(type(value))}
    items = enumerate(value) if isinstance(value, list) else value.items()
    return {
        key: array
        for name, item in items
        for key, array in _flattened(item, f"{prefix}{name}/").items()
    }


def _built(tree: Any, kind: Any) -> Any:
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        # A field with a default may be newer than the file.
        names = [one.name for one in fields(kind) if one.name in tree or one.default is MISSING]
        return kind(**{name: _built(tree[name], hints[name]) for name in names})
    if kind in (bool, int):
        return kind(tree)
    if get_origin(kind) is list:
        return [_built(tree[str(index)], get_args(kind)[0]) for index in range(len(tree))]
    if get_origin(kind) is dict:
        return {name: _built(branch, get_args(kind)[1]) for name, branch in tree.items()}
    return tree
