"""The library's entry points: the whole analysis, and each stage by itself."""

from collections.abc import Collection
from os import PathLike

from osteoline.core.errors import OsteolineError
from osteoline.core.radiograph import OtherViewError, Projection, Radiograph
from osteoline.core.record import Analysis, Side
from osteoline.core.stages.classify import classify
from osteoline.core.stages.hips import check_view, measure_hips
from osteoline.core.stages.locate import locate
from osteoline.core.stages.outline import outline
from osteoline.core.stages.space import measure_spaces
from osteoline.core.version import SOFTWARE
from osteoline.io.model.folder import Model, bundled_anatomy, load_model
from osteoline.options import DEFAULT_ANATOMY, LATERALITIES

ModelChoice = str | PathLike[str] | Model


def analyze(
    radiograph: Radiograph,
    *,
    start: Analysis | None = None,
    laterality: Side | None = None,
    anatomy: ModelChoice = DEFAULT_ANATOMY,
    locator: str | None = None,
    outliner: str | None = None,
    classifier: str | None = None,
) -> Analysis:
    """Locate the joints, outline the bones and classify erosions.

    Parameters
    ----------
    radiograph : Radiograph
        From :func:`osteoline.read`, or made from an array.
    start : Analysis, optional
        Gives the spacing, sides and landmarks, so that nothing is located.
        Outlines that a reader changed in it are kept. Without parts, it gives only the spacing.
    laterality : {"left", "right"}, optional
        The patient's side, for a film of one hand.
    anatomy : str or path
        ``"hand"``, ``"hip"`` or a model folder.
    locator, outliner, classifier : str, optional
        Each stage's method, by name. The default is the one that the model names first.

    Raises
    ------
    AnatomyNotFoundError
        If the image does not show the anatomy, or its header calls it oblique or lateral.

    Examples
    --------
    >>> analysis = osteoline.analyze(osteoline.read("hand.dcm"))  # doctest: +SKIP
    >>> analysis.parts[0].joints["MCP2"].erosion_extent  # doctest: +SKIP
    0.0
    """
    if laterality not in (None, *LATERALITIES):
        raise OsteolineError(f"the laterality must be 'left' or 'right', not {laterality!r}")
    model = load_model(anatomy)
    if laterality and model.anatomy.symmetric:
        raise OsteolineError(
            f"a laterality does not apply: a {model.anatomy.name} film shows both sides"
        )
    given = start if start and start.parts else None
    if not given:
        check_projection(_checked(radiograph).projection, model)
    analysis = given or locate_joints(radiograph, start, anatomy=model, locator=locator)
    if laterality and len(analysis.parts) > 1:
        raise OsteolineError(
            f"one laterality was given, but the film shows {len(analysis.parts)} hands"
        )
    if model.anatomy.bones or given:
        analysis = fit_outlines(radiograph, analysis, anatomy=model, outliner=outliner)
    if not given:
        check_view(analysis, model.anatomy)
    if laterality and not analysis.parts[0].laterality_edited:
        analysis.parts[0].laterality = laterality
    return measure(radiograph, analysis, anatomy=model, classifier=classifier)


def locate_joints(
    radiograph: Radiograph,
    analysis: Analysis | None = None,
    *,
    anatomy: ModelChoice = DEFAULT_ANATOMY,
    locator: str | None = None,
) -> Analysis:
    """Find each part and its landmarks. A part that a reader corrected in `analysis` is kept."""
    model = load_model(anatomy)
    locator = model.method("locator", locator)
    method = model.film_locator(locator)
    result = locate(_checked(radiograph), analysis, model.anatomy, method)
    return _signed(result, model, locator=locator)


def fit_outlines(
    radiograph: Radiograph,
    analysis: Analysis,
    *,
    anatomy: ModelChoice = DEFAULT_ANATOMY,
    outliner: str | None = None,
    bones: Collection[str] | None = None,
    parts: Collection[int] | None = None,
) -> Analysis:
    """Outline each bone whose two end landmarks are given.

    A reader's outlines, pins and erosions are kept. With `bones` (names) or `parts` (indices),
    only those are fitted again, by the analysis's own outliner unless another is named, and only
    their joints lose their numbers.
    """
    model = load_model(anatomy)
    earlier = analysis.methods.get("outliner") if bones is not None or parts is not None else None
    name = model.method("outliner", outliner or (earlier and earlier.split("+")[-1]))
    method = model.outliner(name)
    result = outline(_checked(radiograph), analysis, model.anatomy, method, bones, parts)
    others = [other for other in (earlier or name).split("+") if other != name]
    return _signed(result, model, outliner="+".join([*others, name]))


def measure(
    radiograph: Radiograph,
    analysis: Analysis,
    *,
    anatomy: ModelChoice = DEFAULT_ANATOMY,
    classifier: str | None = None,
) -> Analysis:
    """Take everything that the anatomy measures from the outlines as they are."""
    model = load_model(anatomy)
    if classifier or (model.anatomy.joints and model.methods("classifier")):
        analysis = _classified(radiograph, analysis, model, classifier)
    if model.anatomy.measures == "hip":
        analysis = measure_hips(_checked(radiograph), analysis, model.anatomy)
    return measure_spaces(_checked(radiograph), analysis, model.anatomy)


def classify_erosions(
    radiograph: Radiograph,
    analysis: Analysis,
    *,
    anatomy: ModelChoice = DEFAULT_ANATOMY,
    classifier: str | None = None,
) -> Analysis:
    """Classify the outlines near each joint, and measure the erosions.

    Joint spaces are measured again if the analysis had them.
    """
    model = load_model(anatomy)
    result = _classified(radiograph, analysis, model, classifier)
    if any(joint.space for part in analysis.parts for joint in part.joints.values()):
        result = measure_spaces(radiograph, result, model.anatomy)
    return result


def check_projection(view: Projection | None, model: Model, source: str = "its header") -> None:
    # A user's own model may well be of a side view.
    if view in ("oblique", "lateral") and bundled_anatomy(model.anatomy.name):
        raise OtherViewError(f"{source} calls the view {view}; only PA or AP is measured")


def _classified(
    radiograph: Radiograph, analysis: Analysis, model: Model, classifier: str | None
) -> Analysis:
    classifier = model.method("classifier", classifier)
    method = model.classifier(classifier)
    result = classify(_checked(radiograph), analysis, model.anatomy, model.shapes, method)
    return _signed(result, model, classifier=classifier)


def _checked(radiograph: Radiograph) -> Radiograph:
    if not isinstance(radiograph, Radiograph):
        raise TypeError(
            "expected a Radiograph: use osteoline.read(path) or osteoline.Radiograph(array)"
        )
    return radiograph


def _signed(analysis: Analysis, model: Model, **methods: str) -> Analysis:
    analysis.origin = SOFTWARE
    analysis.methods |= {"model": model.version, **methods}
    return analysis
