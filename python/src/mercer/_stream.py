"""A model at work, which learns from each lab value."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, overload

import pandas as pd

from mercer import _options
from mercer._frames import AnyFrame, Frame, FrameT
from mercer._native import Call

if TYPE_CHECKING:
    from mercer._model import Model

Row = Mapping[str, Any]


def _frame(rows: AnyFrame | Row) -> Frame:
    return Frame.of(pd.DataFrame([rows]) if isinstance(rows, Mapping) else rows)


class Stream:
    """Predicts rows as they come, and learns from each lab value. `Model.stream` makes one.

    A call that raises changes nothing. An event, such as an input that has died, is a `MercerWarning`.
    """

    def __init__(self, call: Call, wrap: Callable[[Call], "Model"]) -> None:
        self._call = call
        self._wrap = wrap

    @overload
    def predict(self, rows: FrameT) -> FrameT: ...
    @overload
    def predict(self, rows: Row) -> dict[str, Any]: ...
    def predict(self, rows: Any) -> Any:
        """Answers the next rows as `Model.predict` does, or one that is given as a dict.

        A row may carry its own lab values. One that has come before gets the answer that it got then.
        """
        given = _frame(rows)
        results = given.beside(Call("stream rows", self._call, _options.rows(given, {})).table())
        return results.iloc[0].to_dict() if isinstance(rows, Mapping) else results

    def label(self, samples: AnyFrame | Row) -> int:
        """Takes lab values, each with its time and any group, and returns how many are new or corrected.

        For a model without times, a column "ago" counts rows back from the latest, which is 0.
        """
        return self._send(samples, withdraws=False)

    def withdraw(self, samples: AnyFrame | Row) -> int:
        """Takes back lab values, which are given as they were to `label`, and returns how many there were."""
        return self._send(samples, withdraws=True)

    def _send(self, samples: AnyFrame | Row, withdraws: bool) -> int:
        rows = _options.rows(_frame(samples), {})
        return int(Call("stream labels", self._call, rows, {"withdraws": withdraws}).value)

    def model(self) -> "Model":
        """The model with all that has been learned. Its own `stream` goes on where this one stands."""
        return self._wrap(Call("stream model", self._call))
