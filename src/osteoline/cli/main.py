"""The command line: its arguments, and how errors reach the user."""

import argparse
import math
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from osteoline.core.errors import OsteolineError


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        # Each command's libraries load only when it runs.
        status: int = import_module(f"osteoline.cli.{options.command}").run(options)
    except (OsteolineError, OSError) as error:
        report(error)
        return 1
    except KeyboardInterrupt:
        return 130
    return status


def report(error: Exception | str) -> None:
    if isinstance(error, OSError) and error.filename:
        error = f"{error.filename}: {error.strerror}"
    print(f"osteoline: {error}", file=sys.stderr)


def _millimetres(text: str) -> float:
    try:
        if 0 < (value := float(text)) < math.inf:
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a positive number such as 0.115")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="osteoline",
        description="Measure rheumatoid arthritis on hand radiographs. For research only.",
    )
    parser.add_argument("--version", action="version", version=f"osteoline {version('osteoline')}")
    commands = parser.add_subparsers(dest="command", required=True)

    methods = argparse.ArgumentParser(add_help=False)
    methods.add_argument("--anatomy", default="hand", help="hand (default) or a model folder")
    methods.add_argument(
        "--locator", default="heatmap", metavar="NAME", help="heatmap (default) or llm"
    )
    methods.add_argument(
        "--outliner", default="learned", metavar="NAME", help="learned (default), gvf or asm"
    )
    methods.add_argument(
        "--classifier", default="features", metavar="NAME", help="features (default)"
    )

    analyze = commands.add_parser("analyze", parents=[methods], help="analyze files and folders")
    analyze.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    analyze.add_argument("-o", "--output", required=True, type=Path, metavar="DIR")
    analyze.add_argument("--spacing", type=_millimetres, metavar="MM", help="the size of a pixel")
    analyze.add_argument(
        "--start",
        type=Path,
        metavar="DIR",
        help="take spacing, side and landmarks from these analysis files",
    )
    analyze.add_argument("--laterality", choices=["left", "right"], help="the patient's side")

    evaluate = commands.add_parser(
        "evaluate", parents=[methods], help="score against a labelled dataset"
    )
    evaluate.add_argument("dataset", type=Path, metavar="DATASET")
    evaluate.add_argument("--json", action="store_true", help="print the figures as JSON")

    view = commands.add_parser("view", help="open napari with the plugin docked")
    view.add_argument(
        "path", nargs="?", type=Path, metavar="PATH", help="an image or an analysis file"
    )

    demo = commands.add_parser("demo", parents=[methods], help="analyze the bundled synthetic hand")
    demo.add_argument("-o", "--output", default=Path("osteoline-demo"), type=Path, metavar="DIR")
    return parser
