"""mercer on Spark, in the conventions of pyspark.ml. The driver and every executor need the package."""

from mercer.spark._ml import MercerEstimator, MercerModel

__all__ = ["MercerEstimator", "MercerModel"]
