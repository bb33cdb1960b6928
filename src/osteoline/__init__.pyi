from .api import analyze, classify_erosions, fit_outlines, locate_joints
from .core.errors import AnatomyNotFoundError, OsteolineError
from .core.radiograph import Radiograph
from .core.record import Analysis, Bone, Landmark, Part
from .io.analysis_file import load, save
from .io.images import read

__all__ = [
    "Analysis",
    "AnatomyNotFoundError",
    "Bone",
    "Landmark",
    "OsteolineError",
    "Part",
    "Radiograph",
    "analyze",
    "classify_erosions",
    "fit_outlines",
    "load",
    "locate_joints",
    "read",
    "save",
]
