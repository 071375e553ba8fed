"""The types of what the commands print with --json. The Go structs of the same names describe each key."""

from typing import Any, Literal, NotRequired, TypedDict

from mercer._options import Method


class Note(TypedDict):
    kind: str
    template: str
    fields: NotRequired[dict[str, str | float]]


class Noted(TypedDict):
    warnings: list[str]
    notes: NotRequired[list[Note]]


class Ignored(TypedDict):
    column: str
    reason: str
    note: Note


class Errors(TypedDict):
    """Root mean square errors in the target's units."""

    later: float | None
    gaps: float | None
    baseline: float | None
    live: float | None
    hold: float | None


class View(TypedDict):
    name: str
    gaps: float
    later: float


class Input(TypedDict):
    name: str
    importance: float
    delay: NotRequired[int]
    half_life: NotRequired[float]


_Penalised = TypedDict("_Penalised", {"lambda": float})  # a key that a class cannot declare


class TargetSummary(_Penalised):
    name: str
    labelled: int
    unlabelled: int
    effective_labels: float
    method: Method
    solver: Literal["exact", "iterative", "nystrom"]
    effective_dimension: float
    error: Errors
    kernel: str
    lengthscale: NotRequired[float]
    extra_lambda: NotRequired[float]
    centers: NotRequired[int]
    iterations: NotRequired[int]
    residual: NotRequired[float]
    views: NotRequired[list[View]]
    inputs: NotRequired[list[Input]]
    without_memory: NotRequired[Errors]
    giveaways: NotRequired[list[str]]
    without_giveaways: NotRequired[Errors]
    rate: NotRequired[float]
    enough_unlabelled: NotRequired[bool]


class Summary(Noted):
    rows: int
    time: str | None
    group: NotRequired[str]
    features: list[str]
    ignored: list[Ignored]
    targets: list[TargetSummary]
    level: NotRequired[float]


class Agreement(TypedDict):
    labelled: int
    rmse: float
    mae: float
    r2: float | None
    bias: float
    coverage: float | None
    slope: float | None
    intercept: float | None


class SeriesScore(Agreement):
    group: str
    periods: NotRequired[Agreement]


class Score(Agreement):
    name: str
    expected: float | None
    stale: bool
    periods: NotRequired[Agreement]
    series: NotRequired[list[SeriesScore]]


class Scores(Noted):
    targets: list[Score]


class TrackedErrors(TypedDict):
    live: float | None
    frozen: float | None
    hold: float | None


class Tracked(TypedDict):
    name: str
    labelled: int
    error: TrackedErrors
    coverage: float | None
    expected: float | None


class Event(Note):
    at: float
    when: str
    group: NotRequired[str]
    text: str


class Tracking(Noted):
    backtest: bool
    rows: int
    set_aside: int
    refits: int
    tunings: int
    level: NotRequired[float]
    targets: list[Tracked]
    events: list[Event]


class Point(TypedDict):
    labels: int
    error: float
    low: float
    high: float


class Curve(TypedDict):
    measured: list[Point]
    slope: float
    forecast: list[Point]
    gain: float
    gain_high: float
    optimism: float


class Spacing(TypedDict):
    now: float
    even: float
    doubled: float
    distance: float


class Halving(TypedDict):
    error: float
    halved: float
    cost: float


class Series(TypedDict):
    name: str
    correlation_length: float
    decay: dict[str, Any]
    changes: list[dict[str, Any]]
    correlations: list[dict[str, float]]


class DiagnosisSummary(Noted):
    target: str
    rows: int
    step_seconds: float
    labelled: int
    unlabelled: int
    effective_labels: float
    findings: list[str]
    inputs: list[Series]
    residuals: Series | None
    stationary: bool
    capacity: dict[str, Any]
    gaps: Curve | None
    later: Curve | None
    spacing: Spacing | None
    halving: Halving | None
