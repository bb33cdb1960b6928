"""Filling a template into a file. Whatever goes in is escaped."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from osteoline.core.version import VERSION
from osteoline.io.files import open_atomically

if TYPE_CHECKING:
    from jinja2 import Environment


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = _number
    environment.globals["version"] = VERSION
    return environment


def _number(value: float | None, form: str = ".2f") -> str:
    return "\N{EN DASH}" if value is None else format(value, form)


def write_page(path: Path, template: str, **context: Any) -> None:
    with open_atomically(path) as file:
        stream = _environment().get_template(template).stream(context)
        stream.dump(file, encoding="utf-8", errors="replace")
