"""Training the paper's locator, from cases that give all of a bundled model's landmarks."""

from dataclasses import replace
from pathlib import Path

from osteoline.core.geometry import lengths
from osteoline.io.model.arrays import save_arrays
from osteoline.training.hand import scenes
from osteoline.training.llm_training import train_llm
from osteoline.training.scoring import Figures, Tally
from osteoline.training.teaching.examples import FOLDS, evenly, require_enough
from osteoline.training.teaching.plan import Plan, Progress

_MOST_IMAGES = 150
_FINEST_MM = 0.5


def teach_paper_locator(plan: Plan, folder: Path, progress: Progress) -> dict[str, Figures]:
    """Returns its error on every fifth image, in upright parts of adult size."""
    anatomy = plan.base.anatomy
    whole = [e for e in plan.examples if set(anatomy.names) <= set(e.part.landmarks)]
    if not whole or not plan.extends or "llm" not in plan.base.methods("locator"):
        raise plan.examples[0].fault("like the other files, it has no outline and no new landmark")
    require_enough(whole, f"all {len(anatomy.names)} landmarks")
    parts: list[scenes.Hand] = []
    for example in (chosen := evenly(whole, _MOST_IMAGES)):
        progress("Learning from the images", len(parts), len(chosen))
        labels = example.case.labels.model_copy(update={"parts": [example.part]})
        parts += scenes.hands([replace(example.case, labels=labels)], anatomy, _FINEST_MM)
    progress("Training the paper's locator", 0, 2)
    locator = train_llm([one for index, one in enumerate(parts) if index % FOLDS], anatomy)
    tally = Tally()
    for part in parts[::FOLDS]:
        for error in lengths(locator(part.view)[0] - part.points) * anatomy.unit_mm:
            tally.add(error[None])
    progress("Training the paper's locator", 1, 2)
    save_arrays(folder / "llm.npz", train_llm(parts, anatomy))
    return {"the llm locator's landmarks": tally.figures((2, 4))}
