"""What mercer has to say, as Python's exceptions and warnings."""

import os
import sys
import warnings
from collections.abc import Mapping
from typing import Any


class MercerError(ValueError):
    """Data or options that mercer cannot use."""


class MercerWarning(UserWarning):
    """A note that may call for a look at the data or the result.

    Attributes:
        kind: what it is about, such as "doubted-labels". Kinds outlast the wording of messages.
    """

    def __init__(self, message: str, kind: str = "remark") -> None:
        super().__init__(message)
        self.kind = kind


# The kinds of note that sound data also has, or that only tell of what the caller asked for. Any other is a warning.
ROUTINE = frozenset(
    {
        *("absent-steps", "date-order", "no-dates", "rows-sorted", "rows-inserted", "times-mended", "beyond-limit"),
        *("pivoted", "sums-of-steps", "gain-of-rate", "rewound", "hindsight"),
        *("samples-joined", "samples-repeated", "samples-averaged", "own-values-kept", "shared-labels"),
        *("bound-labels", "composite-labels", "earlier-estimates", "excluded-rows", "seen-rows", "added-labels"),
        *("approximation", "device", "earlier-errors", "remark", "retuned", "theorem", "warming-up"),
    }
)
# A log may well have blanks, and unlabelled rows beyond the labelled ones. Its stated errors allow for both.
ROUTINE_IN_A_FIT = ROUTINE | {"blank-inputs", "outside-inputs"}

# In any log, a few rows lie beyond the range of the labelled ones. This share of them is a change.
_MANY_OUTSIDE = 0.1

_PACKAGE = os.path.dirname(__file__) + os.sep


def is_slight(note: Mapping[str, Any], rows: int) -> bool:
    return bool(note["kind"] == "outside-inputs" and note.get("rows", rows) < _MANY_OUTSIDE * rows)


def warn(message: str, kind: str) -> None:
    """Blames the first line outside this package."""
    caller, level = sys._getframe(), 1
    while caller.f_back and caller.f_code.co_filename.startswith(_PACKAGE):
        caller, level = caller.f_back, level + 1
    warnings.warn(MercerWarning(message, kind), stacklevel=level)
