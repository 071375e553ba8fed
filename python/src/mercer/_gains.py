"""How a model answers its inputs. The Go structs in the package gains describe each key."""

from dataclasses import dataclass, field
from typing import NotRequired, TypedDict

from mercer._results import Noted


class Response(TypedDict):
    times: list[float]
    changes: list[float]


class Gain(TypedDict):
    name: str
    gain: float | None
    gain_low: float | None
    gain_high: float | None
    dead_time: float | None
    time_constant: float | None
    spread: NotRequired[float]
    moves_with: NotRequired[list[str]]
    error_without: float | None
    response: NotRequired[Response]


class Term(TypedDict):
    input: str
    word: NotRequired[str]
    coefficient: float
    delay: int
    time_constant: float
    alpha: float


class Formula(TypedDict):
    constant: float
    terms: list[Term]
    error: float
    labels: int
    held_out: float | None
    model_held_out: float | None


class Change(TypedDict):
    name: str
    by: float


class Step(Response):
    inputs: list[Change]
    settles: float
    low: float | None
    high: float | None


class TargetGains(TypedDict):
    name: str
    inputs: list[Gain]
    error: float | None
    formula: Formula | None
    step: NotRequired[Step]


class GainsSummary(Noted):
    step_seconds: float
    level: NotRequired[float]
    targets: list[TargetGains]


@dataclass(frozen=True, repr=False)
class Gains:
    """Prints as `mercer explain` does.

    Attributes:
        summary: what `mercer explain --json` prints.
    """

    summary: GainsSummary
    _text: str = field(compare=False)

    def __repr__(self) -> str:
        return self._text
