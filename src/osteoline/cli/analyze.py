"""`osteoline analyze`: a batch's options, its progress bar and its last word."""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from osteoline.cli.arguments import add_methods, chosen_methods, millimetres
from osteoline.cli.main import report
from osteoline.options import DATE_ORDERS, LATERALITIES

if TYPE_CHECKING:
    from osteoline.cohort.jobs import Outcome

_OPTIONS = {"spacing", "start", "laterality", "workers", "scheduler"}
_OPTIONS |= {"manifest", "date_order", "ignore_patient_ids"}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="PATH", help="files, folders or a DICOMDIR")
    add("-o", "--output", required=True, type=Path, metavar="DIR", help="the folder for results")
    add(
        "--manifest", type=Path, metavar="FILE", help="subjects and visits to compare: CSV or Excel"
    )
    add("--date-order", choices=DATE_ORDERS, help="for a manifest's ambiguous dates")
    add(
        "--ignore-patient-ids",
        action="store_true",
        help="compare a subject's visits even if their DICOM patient ids differ",
    )
    add("--spacing", type=millimetres, metavar="MM", help="the size of a pixel")
    add(
        "--start",
        type=Path,
        metavar="DIR",
        help="take spacing, side and landmarks from these files",
    )
    add("--laterality", choices=LATERALITIES, help="the patient's side, for every film")
    add("--workers", type=int, metavar="N", help="processes to use (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")
    add_methods(parser)


def run(options: Namespace) -> int:
    from tqdm import tqdm

    from osteoline.cohort.batch import analyze_cohort

    def show(outcome: "Outcome", done: int, total: int) -> None:
        if done == 1:
            bar.reset(total)
        with bar.external_write_mode():
            _print(outcome)
        bar.update(done - bar.n)

    given = chosen_methods(options) | {k: v for k, v in vars(options).items() if k in _OPTIONS}
    try:
        with tqdm(unit="", leave=False, disable=None, smoothing=0.05) as bar:
            outcomes = analyze_cohort(options.paths, options.output, progress=show, **given)
    except KeyboardInterrupt:
        report("stopped; run the same command to continue")
        raise
    counts = Counter(outcome.status for outcome in outcomes)
    if len(outcomes) > 1:
        summary = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
        _say(f"{summary}; see {options.output / 'index.html'}")
    if unused := [outcome.unused for outcome in outcomes if outcome.unused]:
        report(
            f"readers' work beside {len(unused)} of the films, such as {unused[0]}, is not in the"
            " tables; to use it, give the films' folder as -o"
        )
    all_done = not counts["failed"] and not counts["skipped"] and counts["ignored"] < len(outcomes)
    return 0 if all_done else 1


def _print(outcome: "Outcome") -> None:
    path = outcome.path
    name = path.relative_to(Path.cwd()) if path and Path.cwd() in path.parents else path
    if outcome.status == "failed" or not outcome.result:
        skipped = "" if outcome.status == "failed" else "skipped: "
        report(f"{name or outcome.name}: {skipped}{outcome.note}")
    elif outcome.status == "kept":
        _say(f"{name}: kept a reader's work in {outcome.result}; to run anew, use another -o")
    else:
        unchanged = "unchanged; " if outcome.status == "unchanged" else ""
        _say(f"{name or outcome.name}: {unchanged}{outcome.note}")


def _say(line: str) -> None:
    # A console or a log may not know every letter of a file's name.
    encoding = sys.stdout.encoding or "utf-8"
    print(line.encode(encoding, "backslashreplace").decode(encoding), flush=True)
