"""The choices that the library, the command and the widgets all offer, each listed once.

`osteoline.io.model.methods` builds each method from a model folder, and `Model.methods` says which
of them a folder holds.
"""

from dataclasses import dataclass

DEFAULT_ANATOMY = "hand"
ANATOMY_HELP = "hand, hip or a model folder"
LATERALITIES = ("left", "right")
DATE_ORDERS = ("dmy", "mdy", "ymd")


@dataclass(frozen=True)
class MethodOption:
    purpose: str
    names: tuple[str, ...]
    implied: tuple[str, ...]
    """What a model folder holds if it does not say; the first is its default."""

    @property
    def help(self) -> str:
        return f"{self.purpose}: {', '.join(self.names)} (default: the model's best)"


METHODS = {
    "locator": MethodOption(
        "how landmarks are found",
        names=("heatmap", "llm", "anchored", "template", "shape_context"),
        implied=("heatmap", "llm"),
    ),
    "outliner": MethodOption(
        "how bones are outlined",
        names=(
            *("learned", "gvf", "asm", "taught", "ica"),
            *("intensity", "normalized_intensity", "gradient", "normalized_gradient"),
        ),
        implied=("learned", "gvf", "asm"),
    ),
    "classifier": MethodOption(
        "how erosions are marked",
        names=(
            *("texture", "features", "linear", "quadratic", "parzen", "marquardt3", "rbf4"),
            *("backprop3", "backprop4", "backprop5"),
            *("svm_polynomial", "svm_wide", "svm_medium", "svm_narrow"),
        ),
        implied=("features",),
    ),
}
