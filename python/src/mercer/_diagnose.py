"""What a log's labels are worth."""

from dataclasses import dataclass, field
from typing import Unpack

from mercer._frames import AnyFrame, Frame
from mercer._model import Report, fitting
from mercer._options import Options
from mercer._results import DiagnosisSummary


@dataclass(frozen=True, repr=False)
class Diagnosis(Report):
    """Prints as `mercer diagnose` does, and shows in a notebook as the page of its `--report`.

    Attributes:
        summary: what `mercer diagnose --json` prints.
    """

    summary: DiagnosisSummary
    _text: str = field(compare=False)

    def __repr__(self) -> str:
        return self._text


def diagnose(frame: AnyFrame, target: str, **options: Unpack[Options]) -> Diagnosis:
    """Says how dependent the rows are, what the labels are worth, and what more would buy."""
    call = fitting("diagnose", Frame.of(frame), target, options)
    return Diagnosis(call.file().decode(), call.value["diagnosis"], call.value["text"])
