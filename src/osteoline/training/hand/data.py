"""Which images train the bundled hand model, and which are held out to judge it."""

import csv
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from osteoline.training.dataset import Case, cases, packed_cases

# These took no part in training, with their own labels or otherwise.
HELD_OUT_FILMS = [
    "hands/adult/IMG0000045.jpg",
    "hands/adult/IMG0000157.jpg",
    "hands/adult/IMG0000235.jpg",
    "hands/adult/IMG0002313.jpg",
    "hands/ra/both_sharp_125.jpg",
    "hands/ra/serial_13_months.png",
    "hands/ra/serial_baseline.png",
    "hands/ra/wikimedia_advanced.jpg",
    "dicom/hand.dcm",
]


@dataclass(frozen=True)
class HandData:
    """The public sets under `data`, and the project's model-made labels under `labels`."""

    data: Path
    labels: Path

    def public(self, name: str) -> list[Case]:
        return cases(self.data / name / "train")

    @property
    def landmarks(self) -> list[Case]:
        return [case for index, case in enumerate(self.public("hand_landmarks")) if index % 7]

    @property
    def landmark_validation(self) -> list[Case]:
        return self.public("hand_landmarks")[::7]

    @property
    def joints(self) -> list[Case]:
        return [case for case in self.public("mcp_joints") if _joint_number(case.name) % 10]

    @property
    def joint_validation(self) -> list[Case]:
        return [case for case in self.public("mcp_joints") if not _joint_number(case.name) % 10]

    @cached_property
    def _grades(self) -> dict[int, tuple[int, int]]:
        with (self.data / "mcp_joints" / "model_grades.csv").open() as file:
            return {
                _joint_number(row["id"]): (int(row["grade_pass1"]), int(row["grade_pass2"]))
                for row in csv.DictReader(file)
            }

    def grades(self, case: Case) -> tuple[int, int] | None:
        """A joint's two model-labelled grades: 0 clean, 1 doubtful, 2 eroded."""
        return self._grades.get(_joint_number(case.name))

    @property
    def clean_joints(self) -> list[Case]:
        """Every fifth joint is left out, for setting the erosion classifiers' sensitivity."""
        clean = [case for case in self.public("mcp_joints") if self.grades(case) == (0, 0)]
        return [case for case in clean if _joint_number(case.name) % 5]

    @property
    def intact_hand_validation(self) -> list[Path]:
        """Films without known RA that the erosion classifiers never see."""
        adolescents = sorted((self.data / "hands" / "adolescent").iterdir())[::5]
        adults = [self.data / name for name in HELD_OUT_FILMS if "/ra/" not in name]
        return adults + adolescents + [case.image for case in self.landmark_validation]

    @property
    def intact_hands(self) -> list[Case]:
        """Hands without known RA; some come with landmarks alone, and are yet to be outlined."""
        unseen = self.intact_hand_validation
        hands = {case.image.resolve(): case for case in self.landmarks + self.own_outlines}
        left_out = {path.resolve() for path in unseen}
        return [c for path, c in hands.items() if path not in left_out and path.parent.name != "ra"]

    @property
    def children(self) -> list[Case]:
        """Hands with open growth plates, which must not be taken for erosions."""
        older = {case.image for case in self.own_outlines}
        return [case for case in self.own_landmarks("hand_keypoints") if case.image not in older][
            ::3
        ]

    def own_landmarks(self, *folders: str) -> list[Case]:
        packed = packed_cases(self.labels / "landmarks.jsonl.gz", self.data)
        return [
            case for case in packed if set(folders) & set(case.image.relative_to(self.data).parts)
        ]

    @property
    def own_outlines(self) -> list[Case]:
        return list(packed_cases(self.labels / "outlines.jsonl.gz", self.data))

    @property
    def radiologist_hand(self) -> Case:
        """The radiologists' outlines, with the model's landmarks."""
        [case], [located] = cases(self.data / "hand_outlines"), self.own_landmarks("hand_outlines")
        case.labels.parts[0].landmarks = located.labels.parts[0].landmarks
        return case


def _joint_number(name: str) -> int:
    return int(name[:5])
