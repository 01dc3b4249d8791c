"""A Gaussian copula: each feature's distribution, and how the features go together, without any one row."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.special import ndtr, ndtri

from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import FloatArray

LEVELS = np.linspace(0, 1, 101)
# Keeps the correlation matrix invertible when features repeat each other.
RIDGE = 0.02


def normal(purpose: str, *keys: np.ndarray | int) -> FloatArray:
    """A keyed draw from the standard normal distribution."""
    return ndtri(keyed_random.uniform(purpose, *keys).clip(1e-12))


def trimmed_quantiles(values: FloatArray, trim: float) -> FloatArray:
    """The quantiles at `LEVELS` of each column, with the share `trim` at either end pulled in to its edge."""
    return np.quantile(values, LEVELS.clip(trim, 1 - trim), axis=0)


@dataclass(frozen=True)
class Copula:
    names: list[str]
    quantiles: FloatArray
    """Levels by features."""
    factor: FloatArray
    """The Cholesky factor of the correlations of the features' normal scores."""

    @classmethod
    def fit(cls, rows: pl.DataFrame, crowd: int) -> Self:
        """No value that is drawn lies beyond those of the `crowd` most extreme rows."""
        values = rows.cast(pl.Float64).to_numpy()
        from scipy.stats import rankdata

        scores = ndtri(rankdata(values, axis=0) / (len(values) + 1))
        scores = (scores - scores.mean(axis=0)) / scores.std(axis=0).clip(1e-9)
        correlation = (1 - RIDGE) * scores.T @ scores / len(values)
        np.fill_diagonal(correlation, 1)
        quantiles = trimmed_quantiles(values, min((crowd - 1) / len(values), 0.5))
        return cls(rows.columns, quantiles, np.linalg.cholesky(correlation))

    def draw(self, purpose: str, keys: keyed_random.Bits) -> pl.DataFrame:
        """A row for each key."""
        noise = normal(purpose, keys[:, None], np.arange(len(self.names)))
        levels = ndtr(np.einsum("kj,fj->fk", noise, self.factor))
        columns = zip(self.names, levels, self.quantiles.T, strict=True)
        return pl.DataFrame({name: np.interp(level, LEVELS, quantiles) for name, level, quantiles in columns})
