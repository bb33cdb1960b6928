"""Arguments that several commands take."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from osteoline.options import ANATOMY_HELP, DEFAULT_ANATOMY, METHODS


def millimetres(text: str) -> float:
    try:
        if 0 < (value := float(text)) < math.inf:
            return value
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a positive number such as 0.115")


def add_anatomy(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--anatomy", default=DEFAULT_ANATOMY, help=f"{ANATOMY_HELP} (default: %(default)s)"
    )


def add_methods(parser: ArgumentParser) -> None:
    add_anatomy(parser)
    for kind, option in METHODS.items():
        parser.add_argument(f"--{kind}", metavar="NAME", help=option.help)


def add_coco(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--coco",
        type=Path,
        metavar="FILE",
        help="take erosion labels from this COCO file, or from each of this name in the dataset",
    )
    parser.add_argument(
        "--names",
        type=_meaning,
        nargs="+",
        action="extend",
        default=[],
        metavar="CATEGORY=MEANING",
        help="what each COCO category is: erosion, doubtful or other",
    )


def _meaning(text: str) -> tuple[str, str]:
    category, equals, meaning = text.rpartition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} is not of the form CATEGORY=erosion")
    return category, meaning


def chosen_methods(options: Namespace) -> dict[str, Any]:
    """The keyword arguments of `osteoline.analyze` that `add_methods` stands for."""
    given = {key: getattr(options, key) for key in ("anatomy", *METHODS)}
    return {key: value for key, value in given.items() if value is not None}
