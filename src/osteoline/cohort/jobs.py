"""What a batch hands to its workers, and what comes back."""

import errno
import hashlib
import json
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal, Protocol

from osteoline.core.errors import OsteolineError
from osteoline.core.radiograph import NotARadiographError
from osteoline.core.record import Side
from osteoline.core.version import SOFTWARE
from osteoline.io.model.folder import Model, load_model

Status = Literal["analyzed", "compared", "unchanged", "kept", "ignored", "skipped", "failed"]


class BatchStoppedError(OsteolineError):
    """A fault, such as a full disk, that would strike every remaining film."""


@dataclass(frozen=True)
class Outcome:
    """What became of one film, or of one series of visits.

    Attributes
    ----------
    name : str
        The film's name in the tables, or the series'.
    status : str
        ``"analyzed"`` or ``"compared"``; ``"unchanged"`` since an earlier run; ``"kept"`` as a
        reader left it; ``"ignored"`` as no image; ``"skipped"`` as no radiograph; or ``"failed"``.
    note : str
        What was found or, without a result, the cause.
    result : Path, optional
        The analysis file or `change.json`.
    lateralities : tuple
        For each hand on a film, the patient's side or None.
    unused : Path, optional
        A reader's work that lies beside the film, and is not in the tables.
    """

    name: str
    status: Status
    note: str
    result: Path | None = None
    lateralities: tuple[Side | None, ...] = ()
    path: Path | None = None
    summary: dict[str, Any] | None = field(default=None, repr=False)
    unused: Path | None = None


@dataclass(frozen=True)
class Settings:
    """What all jobs of a batch share. Its paths are absolute."""

    output: Path
    anatomy: str
    methods: dict[str, str]
    start: Path | None
    engine: str
    ignore_patient_ids: bool = False

    def model(self) -> Model:
        """The model, provided that this worker would do the work as the batch itself would."""
        if not self.output.is_dir():
            raise BatchStoppedError(
                f"a worker cannot see {self.output}; all machines need the films, the results"
                " and any model folder under the same paths"
            )
        model = load_model(self.anatomy)
        if engine_of(model) != self.engine:
            raise BatchStoppedError(
                f"a worker has {engine_of(model)}, but the batch has {self.engine}"
            )
        return model

    def fingerprint(self, *more: object) -> str:
        """A short hash of everything but the image that a result depends on."""
        return digest(json.dumps([self.engine, self.methods, *more], sort_keys=True))


class Job(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def path(self) -> Path | None: ...

    def run(self) -> Outcome: ...


def attempt(job: Job) -> Outcome:
    """Run a job. Whatever goes wrong with it alone becomes its outcome."""
    try:
        return job.run()
    except BatchStoppedError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise BatchStoppedError(
                f"{error.filename}: {error.strerror}; make room, then run the batch again"
            ) from error
        return failure(job, error)


def failure(job: Job, error: Exception) -> Outcome:
    status: Status = "failed"
    if isinstance(error, NotARadiographError):
        status = "skipped" if error.is_image else "ignored"
    if isinstance(error, OSError) and error.filename:
        cause = f"{error.filename}: {error.strerror}"
    elif isinstance(error, OsteolineError | OSError):
        cause = str(error)
    else:
        cause = f"a fault in Osteoline ({type(error).__name__}: {error})"
    cause = " ".join(cause.removeprefix(f"{job.path}: ").splitlines())
    return Outcome(job.name, status, cause, path=job.path)


def engine_of(model: Model) -> str:
    """The software and the model, with a hash of what their versions do not cover."""
    rest = digest(_source_digest() + model.anatomy.model_dump_json())
    return f"{SOFTWARE} with the model {model.version} ({rest})"


@cache
def _source_digest() -> str:
    """An install from git changes between two version numbers."""
    package = Path(__file__).parent.parent
    files = [*package.glob("*.py"), *package.glob("core/**/*.py"), *package.glob("io/**/*.py")]
    return digest("".join(sorted(digest(file.read_text("utf-8")) for file in files)))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:12]
