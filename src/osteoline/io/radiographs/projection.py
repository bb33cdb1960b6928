"""Which way a film was taken, from what a DICOM header or a manifest calls it."""

import re

from osteoline.core.radiograph import Projection

_WORDS: dict[Projection, set[str]] = {
    "frontal": {"pa", "ap", "dp", "dv", "frontal", "posteroanterior", "anteroposterior"},
    "oblique": {"obl", "oblq", "obli", "oblique", "obliques", "norgaard", "nørgaard", "catcher"},
    "lateral": {"lat", "lateral", "frog", "lauenstein"},
}
# The defined terms of ViewPosition (DICOM PS3.3, C.8.1.1), which count only alone.
_TERMS: dict[str, Projection] = {
    "ll": "lateral",
    "rl": "lateral",
    "llo": "oblique",
    "rlo": "oblique",
}
_LIST = re.compile(r"[/&+,]|\b(and|with)\b")


def projection_of(text: str) -> Projection | None:
    """The view that the text names. 'PA oblique' is oblique; a list, as 'PA/obl', says nothing."""
    text = re.sub(r"\bbi[ _-]lat", "bilat", text.casefold().strip())
    if _LIST.search(text):
        return None
    words = set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=ero)-", "", text)))
    named = [view for view, known in _WORDS.items() if words & known]
    if re.fullmatch(r"(pa|ap|dp|\w+ero-?\w+)[ _-]+obl\w*", text):
        return "oblique"
    return named[0] if len(named) == 1 else _TERMS.get(text)
