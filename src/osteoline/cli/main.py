"""The command line: its commands, and how errors reach the user."""

import argparse
import sys
from importlib import import_module

from osteoline.core.errors import OsteolineError
from osteoline.core.version import VERSION

# Each is a module of this package with `add_arguments(parser)` and `run(options)`.
COMMANDS = {
    "analyze": "analyze files and folders",
    "compare": "measure the change between visits",
    "report": "write a printable page for each analyzed film",
    "export": "write analyses as tables, masks, COCO or DICOM objects",
    "train": "build a model folder from labelled cases",
    "evaluate": "score against a labelled dataset",
    "view": "open napari with the plugin docked",
    "demo": "analyze the bundled synthetic hand",
}


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    options = _parser(arguments[:1]).parse_args(arguments)
    try:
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


def _parser(chosen: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="osteoline",
        description="Measure rheumatoid arthritis on hand radiographs. For research only.",
    )
    parser.add_argument("--version", action="version", version=f"osteoline {VERSION}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        # Only the chosen command's libraries load.
        if name in chosen:
            import_module(f"osteoline.cli.{name}").add_arguments(command)
    return parser
