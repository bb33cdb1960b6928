"""`osteoline evaluate`: score the analysis against a labelled dataset."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from osteoline.cli.arguments import add_coco, add_methods, chosen_methods
from osteoline.core.errors import OsteolineError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", type=Path, metavar="DATASET")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    add_coco(parser)
    add_methods(parser)


def run(options: Namespace) -> int:
    from osteoline.api import analyze
    from osteoline.core.radiograph import Radiograph
    from osteoline.core.record import Analysis
    from osteoline.io.analysis_file import SUFFIX
    from osteoline.io.model.folder import load_model
    from osteoline.training.erosion.labels import coco_cases
    from osteoline.training.scoring import score
    from osteoline.training.teaching.examples import labelled_cases

    if options.coco:
        labelled = coco_cases([options.dataset], options.coco, dict(options.names))
    else:
        model = load_model(options.anatomy)
        taught = [
            b for b in model.anatomy.bones if model.base and b not in model.base.anatomy.bones
        ]
        labelled = labelled_cases(options.dataset, taught, [])
    if not labelled:
        raise OsteolineError(f"{options.dataset}: no analysis file has its image")
    methods = chosen_methods(options)

    def run_one(radiograph: Radiograph, start: Analysis | None) -> Analysis:
        return analyze(radiograph, start=start, **methods)

    figures = score(labelled, run_one).figures()
    unused = set(options.dataset.rglob(f"*{SUFFIX}")) - {case.source for case in labelled}
    figures["images"]["labels_without_image"] = 0 if options.coco else len(unused)
    if options.json:
        print(json.dumps(figures, indent=2))
        return 0
    for title, group in figures.items():
        print(title)
        for name, value in group.items():
            text = f"{value:.1%}" if name.startswith("within") else f"{round(value, 3):g}"
            print(f"  {name.replace('_', ' '):<22}{text:>8}")
    return 0
