"""Each method in `osteoline.options`, built from a model folder."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from osteoline.core.erosion.paper import (
    PAPER_FORMS,
    FeatureClassifier,
    PaperClassifiers,
    Perceptron,
)
from osteoline.core.erosion.texture import TextureClassifier
from osteoline.core.geometry import Array
from osteoline.core.locate.context_locator import ContextLocator
from osteoline.core.locate.heatmap_locator import HeatmapLocator
from osteoline.core.locate.llm_locator import LlmLocator
from osteoline.core.locate.prior import LandmarkPrior
from osteoline.core.outline import outliner
from osteoline.core.outline.appearance import PROFILE_KINDS, PatchEvidence, PointProfileEvidence
from osteoline.core.outline.articulated_search import PointEvidence, Refinement
from osteoline.core.outline.densities import ContourClasses
from osteoline.core.outline.joint import JointSearch
from osteoline.core.outline.learned import EDGE_LAYOUT, SEARCH_LAYOUT, LearnedEvidence
from osteoline.core.outline.outliner import Outliner
from osteoline.core.outline.profiles import ProfileModel
from osteoline.core.outline.search import Evidence
from osteoline.core.shape.skeleton import Skeleton
from osteoline.core.stages.locate import FilmLocator
from osteoline.core.taught.evidence import taught
from osteoline.core.taught.locators import Anchored, ByTemplate, Group
from osteoline.core.taught.template import Template

if TYPE_CHECKING:
    from osteoline.io.model.folder import Model


def heatmap_locator(model: "Model") -> HeatmapLocator:
    return HeatmapLocator(
        model.anatomy,
        model.network("coarse"),
        {look.network: model.network(look.network) for look in model.anatomy.looks},
        model.arrays("prior", LandmarkPrior),
        model.arrays("confidence", dict[str, Array])["weights"],
    )


def llm_locator(model: "Model") -> LlmLocator:
    return model.arrays("llm", LlmLocator)


def shape_context_locator(model: "Model") -> FilmLocator:
    levels = model.arrays("contexts", list[ContourClasses])
    locator = ContextLocator(model.arrays("skeleton", Skeleton), levels)
    return FilmLocator(partial(locator, names=model.anatomy.names))


def anchored_locator(model: "Model") -> FilmLocator:
    assert model.base
    groups = model.arrays("points", list[Group]) if model.has("points.npz") else []
    groups = [group for group in groups if len(group.anchors)]
    return FilmLocator(
        Anchored(model.anatomy, model.base.anatomy, model.base.film_locator(), groups)
    )


def template_locator(model: "Model") -> FilmLocator:
    [group] = model.arrays("points", list[Group])
    own = ByTemplate(model.anatomy, model.arrays("template", Template), group)
    if not model.base or len(model.methods("locator")) == 1:
        return FilmLocator(own)
    # A model that was taught on crops leaves whole films to the bundled one.
    whole = Anchored(model.anatomy, model.base.anatomy, model.base.film_locator(), [])
    return FilmLocator(lambda film: whole.sure(film) or own(film))


def taught_outliner(model: "Model") -> Outliner:
    own = model.anatomy.bones
    inherited = model.base.anatomy.bones if model.base else {}
    new = [name for name, bone in own.items() if bone != inherited.get(name)]
    filters = model.arrays("filters", dict[str, dict[str, Array]])
    return taught(learned_outliner(model), filters, new)


def learned_outliner(model: "Model") -> Outliner:
    coarse, fine = edge_evidence(model)
    return Outliner(outliner.learned_search(model.shapes, coarse), outliner.learned_snakes, fine)


def ica_outliner(model: "Model") -> Outliner:
    return _articulated(model, PatchEvidence(model.arrays("patches", ContourClasses)))


def _profile_outliner(model: "Model", kind: str) -> Outliner:
    profiles = model.arrays("point_profiles", dict[str, ProfileModel])
    return _articulated(model, PointProfileEvidence(profiles[kind], kind))


def _articulated(model: "Model", evidence: PointEvidence) -> Outliner:
    find = Refinement(model.arrays("skeleton", Skeleton), evidence, model.anatomy.names)
    judge = _edges(model) if model.has("edge.onnx") else None
    return Outliner(JointSearch(model.anatomy, model.shapes, find), outliner.no_snakes, judge)


def gvf_outliner(model: "Model") -> Outliner:
    search = outliner.paper_search(model.shapes, model.profiles)
    return Outliner(search, outliner.paper_snakes(model.profiles), _edges(model))


def asm_outliner(model: "Model") -> Outliner:
    search = outliner.paper_search(model.shapes, model.profiles)
    return Outliner(search, outliner.no_snakes, _edges(model))


TEXTURE_NETWORKS = ("texture", "texture_second")


def texture_classifier(model: "Model") -> TextureClassifier:
    head = model.arrays("texture_head", Perceptron) if model.has("texture_head.npz") else None
    first, second = map(model.network, TEXTURE_NETWORKS)
    return TextureClassifier((first, second), head)


def _paper_classifier(model: "Model", name: str) -> FeatureClassifier:
    return FeatureClassifier(getattr(model.arrays("paper_classifiers", PaperClassifiers), name))


def features_classifier(model: "Model") -> FeatureClassifier:
    return FeatureClassifier(model.arrays("erosion", Perceptron))


def edge_evidence(model: "Model") -> list[Evidence]:
    """The two networks' evidence, from coarse to fine."""
    search = LearnedEvidence(model.network("search"), SEARCH_LAYOUT, places=_places(model))
    return [search, _edges(model)]


def _edges(model: "Model") -> LearnedEvidence:
    return LearnedEvidence(model.network("edge"), EDGE_LAYOUT, True, _places(model))


def _places(model: "Model") -> dict[str, Array] | None:
    return model.arrays("places", dict[str, Array]) if model.has("places.npz") else None


BUILDERS: dict[str, dict[str, Callable[["Model"], object]]] = {
    "locator": {
        "heatmap": heatmap_locator,
        "llm": llm_locator,
        "anchored": anchored_locator,
        "template": template_locator,
        "shape_context": shape_context_locator,
    },
    "outliner": {
        "learned": learned_outliner,
        "gvf": gvf_outliner,
        "asm": asm_outliner,
        "taught": taught_outliner,
        "ica": ica_outliner,
        **{kind: partial(_profile_outliner, kind=kind) for kind in PROFILE_KINDS},
    },
    "classifier": {
        "texture": texture_classifier,
        "features": features_classifier,
        **{name: partial(_paper_classifier, name=name) for name in PAPER_FORMS},
    },
}
