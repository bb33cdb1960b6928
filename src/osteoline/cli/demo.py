"""`osteoline demo`: the main job on the bundled synthetic hand."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from osteoline.cli import analyze
from osteoline.cli.arguments import add_methods


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", default=Path("osteoline-demo"), type=Path, metavar="DIR")
    add_methods(parser)


def run(options: Namespace) -> int:
    from osteoline.io.analysis_file import SUFFIX, load
    from osteoline.io.radiographs.samples import SYNTHETIC_HAND

    batch = Namespace(
        paths=[SYNTHETIC_HAND], spacing=None, start=None, laterality=None, **vars(options)
    )
    if status := analyze.run(batch):
        return status
    result = options.output / (SYNTHETIC_HAND.stem + SUFFIX)
    planted = {one.joint for one in load(SYNTHETIC_HAND.with_suffix(SUFFIX)).parts[0].erosions}
    print(f"\n{'joint':<7}{'erosion probability':>20}{'extent':>9}  planted in this synthetic hand")
    for name, joint in load(result).parts[0].joints.items():
        numbers = (
            f"{joint.reason:>29}"
            if joint.reason
            else f"{joint.erosion_probability:>20.0%}{joint.erosion_extent:>9.1%}"
        )
        print(f"{name:<7}{numbers}{'  yes' if name in planted else ''}")
    print(
        f"\nThe overlay and joints.csv are in {options.output}. To inspect and correct the result:"
    )
    print(f"  osteoline view {result}")
    return 0
