"""The Estimator and its Model: parameters and persistence."""

from collections.abc import Callable, Mapping
from typing import Any, Self

from pyspark.ml import Estimator, Model
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import HasLabelCol, HasPredictionCol, HasSeed, HasWeightCol
from pyspark.ml.util import (
    DefaultParamsReadable,
    DefaultParamsReader,
    DefaultParamsWritable,
    DefaultParamsWriter,
    MLReadable,
    MLReader,
    MLWritable,
    MLWriter,
)
from pyspark.sql import DataFrame

import mercer
from mercer import _parts
from mercer.spark import _jobs


def _param(name: str, doc: str, converter: Callable[[Any], Any] | None = None) -> "Param[Any]":
    return Param(Params._dummy(), name, doc, converter)


def _plain(value: Any) -> Any:
    """NumPy's values as Python's, which Spark can save."""
    if isinstance(value, Mapping):
        return {_plain(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return value.tolist() if hasattr(value, "tolist") else value


class _MercerParams(HasLabelCol, HasPredictionCol, HasWeightCol, HasSeed):
    featuresCols = _param("featuresCols", "the inputs: numbers, booleans or strings", TypeConverters.toListString)
    timeCol = _param("timeCol", "the rows' time; without one they are independent", TypeConverters.toString)
    groupCol = _param("groupCol", "a column that marks separate series", TypeConverters.toString)
    method = _param("method", "auto, ridge or semi", TypeConverters.toString)
    kernel = _param("kernel", "the kernel of ridge or semi", TypeConverters.toString)
    lengthscale = _param("lengthscale", "a number, a list to search, or a number for each of some columns")
    lam = _param("lam", "the penalty on the mean loss: a number, or a list to search")
    centers = _param("centers", "how many centres each view takes", TypeConverters.toInt)
    sampleRows = _param("sampleRows", "the most rows that the driver tunes on", TypeConverters.toInt)
    numPartitions = _param("numPartitions", "how many ranges of time; it changes no result", TypeConverters.toInt)
    options = _param("options", "a dict of further options of mercer.fit")

    def __init__(self) -> None:
        super().__init__()
        self._setDefault(centers=_parts.CENTERS, sampleRows=_parts.SAMPLE_ROWS, seed=0, options={})

    def setParams(self, **params: Any) -> Self:
        """Sets parameters by name. None leaves one unset."""
        if unknown := [name for name in params if not self.hasParam(name)]:
            raise TypeError(f"unknown parameters {unknown}; choose from {[param.name for param in self.params]}")
        return self._set(**{name: value for name, value in params.items() if value is not None})

    def _set(self, **params: Any) -> Self:
        return super()._set(**_plain(params))

    def set(self, param: "Param[Any]", value: Any) -> None:
        super().set(param, _plain(value))

    def _get(self, name: str) -> Any:
        return self.getOrDefault(name) if self.isDefined(name) else None


def _add_accessors(name: str) -> None:
    suffix = name[0].upper() + name[1:]
    setattr(_MercerParams, f"get{suffix}", lambda self: self.getOrDefault(name))
    setattr(_MercerParams, f"set{suffix}", lambda self, value: self.setParams(**{name: value}))


for _each in _MercerParams().params:
    _add_accessors(_each.name)


class MercerEstimator(
    Estimator["MercerModel"], _MercerParams, DefaultParamsReadable["MercerEstimator"], DefaultParamsWritable
):
    """Fits one model to all the rows of a DataFrame. A null or NaN label marks an unlabelled row.

    The parameters, each also with a getter and a setter, are featuresCols, labelCol, timeCol, groupCol,
    weightCol, predictionCol, method, kernel, lengthscale, lam, centers, seed, sampleRows, numPartitions
    and options. `explainParams()` describes them.
    """

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self.setParams(**params)

    def _fit(self, dataset: DataFrame) -> "MercerModel":
        if not self._get("featuresCols"):
            raise mercer.MercerError("name the inputs in featuresCols")
        roles = {"features": "featuresCols", "group": "groupCol", "weight": "weightCol"}
        params = roles | {name: name for name in ("method", "kernel", "lengthscale", "lam", "centers", "seed")}
        options = {option: self._get(param) for option, param in params.items()}
        if twice := sorted(self._get("options").keys() & {*options, "time"}):
            raise mercer.MercerError(f"{twice} cannot be in options; each has a parameter of its own")
        options |= self._get("options")
        model = _jobs.fit(
            dataset,
            self.getLabelCol(),
            self._get("timeCol"),
            options,
            self._get("sampleRows"),
            self._get("numPartitions"),
        )
        return self._copyValues(MercerModel(model))


class MercerModel(Model, _MercerParams, MLReadable["MercerModel"], MLWritable):
    """Adds predictionCol to a DataFrame, and the same name with _low, _high and _status.

    Attributes:
        local: the same model as a `mercer.Model`, with its summary, and for use without Spark.
    """

    def __init__(self, local: mercer.Model) -> None:
        super().__init__()
        if len(local.targets) != 1:
            raise mercer.MercerError("a model on Spark has one target")
        self.local = local
        if local.summary["time"] is not None:
            self._setDefault(timeCol=local.summary["time"])

    def _transform(self, dataset: DataFrame) -> DataFrame:
        time = self._get("timeCol")
        if time is None and self.local._call.roles["history"] > 0:
            raise mercer.MercerError("the model has a memory, and a DataFrame has no order; fit it with a time")
        return _jobs.transform(dataset, self.local, time, self.getPredictionCol(), self._get("numPartitions"))

    def write(self) -> MLWriter:
        return _Writer(self)

    @classmethod
    def read(cls) -> "MLReader[MercerModel]":
        return _Reader()


class _Writer(MLWriter):
    def __init__(self, model: MercerModel) -> None:
        super().__init__()
        self.model = model

    def saveImpl(self, path: str) -> None:
        DefaultParamsWriter.saveMetadata(self.model, path, self.sparkSession)
        file = self.sparkSession.createDataFrame([(self.model.local.to_bytes(),)], "file binary")
        file.coalesce(1).write.parquet(f"{path}/data")


class _Reader(MLReader[MercerModel]):
    def load(self, path: str) -> MercerModel:
        metadata = DefaultParamsReader.loadMetadata(path, self.sparkSession)
        file = self.sparkSession.read.parquet(f"{path}/data").collect()[0]["file"]
        model = MercerModel(mercer.Model.from_bytes(bytes(file)))._resetUid(metadata["uid"])
        DefaultParamsReader.getAndSetParams(model, metadata)
        return model
