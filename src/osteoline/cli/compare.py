"""`osteoline compare`: the change between two or more visits."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from osteoline.cli.arguments import millimetres
from osteoline.cli.main import report
from osteoline.core.errors import OsteolineError
from osteoline.options import ANATOMY_HELP


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("baseline", type=Path, metavar="BASELINE", help="an image or analysis file")
    parser.add_argument("followups", nargs="+", type=Path, metavar="FOLLOWUP", help="in order")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR")
    parser.add_argument("--anatomy", help=f"{ANATOMY_HELP} (default: the analyses')")
    parser.add_argument(
        "--spacing",
        type=_listed(millimetres),
        metavar="MM[,MM...]",
        help="the size of a pixel, for all visits or for each",
    )
    parser.add_argument(
        "--days", type=_listed(float), metavar="D,D...", help="when each visit was, such as 0,365"
    )


def run(options: Namespace) -> int:
    from osteoline.io.change.file import write_results
    from osteoline.io.change.words import describe_change, gives_numbers
    from osteoline.io.report.case import write_report
    from osteoline.visits import check_count, compared, open_visit

    paths = [options.baseline, *options.followups]
    check_count(len(paths))
    spacings = options.spacing or [None]
    if len(spacings) not in (1, len(paths)):
        raise OsteolineError(f"there are {len(paths)} visits, but {len(spacings)} spacings")
    visits = [open_visit(path, spacings[n % len(spacings)]) for n, path in enumerate(paths)]
    given = [(film, analysis) if analysis else film for film, analysis in visits]
    change, cases = compared(given, options.anatomy, days=options.days)
    write_results(options.output, change, [radiograph for radiograph, _ in cases])
    write_report(options.output / "report.html", cases, change=change)
    print(describe_change(change))
    if gives_numbers(change):
        return 0
    report(f"nothing could be compared; {options.output / 'change.json'} gives the reasons")
    return 1


def _listed(kind: Callable[[str], float]) -> Callable[[str], list[float]]:
    def numbers(text: str) -> list[float]:
        return [kind(item) for item in text.split(",")]

    return numbers
