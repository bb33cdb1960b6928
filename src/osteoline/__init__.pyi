from .api import analyze, classify_erosions, fit_outlines, locate_joints, measure
from .cohort.batch import analyze_cohort
from .cohort.jobs import Outcome
from .core.erosion.marking import totals, with_threshold
from .core.errors import AnatomyNotFoundError, OsteolineError
from .core.radiograph import Radiograph
from .core.record import Analysis, Bone, Landmark, Part
from .core.record.change import Change
from .io.analysis_file import load, save
from .io.change.file import load_change, save_change
from .io.export.formats import export
from .io.radiographs.reading import read
from .io.report.case import write_report
from .training.teaching.lesson import train
from .visits import compare

__all__ = [
    "Analysis",
    "AnatomyNotFoundError",
    "Bone",
    "Change",
    "Landmark",
    "OsteolineError",
    "Outcome",
    "Part",
    "Radiograph",
    "analyze",
    "analyze_cohort",
    "classify_erosions",
    "compare",
    "export",
    "fit_outlines",
    "load",
    "load_change",
    "locate_joints",
    "measure",
    "read",
    "save",
    "save_change",
    "totals",
    "train",
    "with_threshold",
    "write_report",
]
