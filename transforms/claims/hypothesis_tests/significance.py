"""Binomial z-scores, p-values, and control of the false discovery rate."""

import numpy as np
import polars as pl
from scipy.special import expit, ndtr

from personaworlds.transforms.arrays import FloatArray

# How the error budget of a user's habits and motives is divided.
HABITS_SHARE, MOTIVES_SHARE = 1 / 3, 2 / 3

# Moving a count this far towards what was expected makes the normal tail match the exact mid-p one.
CONTINUITY = 0.25
TINY = 1e-9
SMALLEST_P = 1e-300


def binomial_z(hits: FloatArray, trials: FloatArray, chance: FloatArray) -> FloatArray:
    """A binomial count as a z-score: the signed root of its deviance, which stays accurate for a handful of trials."""
    trials = np.maximum(trials, TINY)
    hits = _corrected(hits, trials, chance)
    return np.sign(hits - trials * chance) * np.sqrt(_deviance(hits, trials, chance))


def _corrected(hits: FloatArray, trials: FloatArray, chance: FloatArray) -> FloatArray:
    hits = np.clip(hits, 0, trials)
    return hits - np.clip(hits - trials * chance, -CONTINUITY, CONTINUITY)


def _deviance(hits: FloatArray, trials: FloatArray, chance: FloatArray) -> FloatArray:
    chance, misses = np.clip(chance, TINY, 1 - TINY), trials - hits
    for_hits = hits * np.log(np.maximum(hits, TINY**2) / (trials * chance))
    for_misses = misses * np.log(np.maximum(misses, TINY**2) / (trials * (1 - chance)))
    return np.maximum(2 * (for_hits + for_misses), 0)


def normal_sf(z: FloatArray) -> FloatArray:
    return np.maximum(ndtr(-z), SMALLEST_P)


def q_values() -> pl.Expr:
    """Weighted Benjamini-Hochberg within each `user`. `weighted_p` is a p-value over its test's share of the budget."""
    rate = pl.col("weighted_p") / pl.col("weighted_p").rank("max").over("user")
    return rate.cum_min(reverse=True).over("user", order_by="weighted_p").clip(upper_bound=1)


def posterior_q_values(log_odds: FloatArray, sampled: FloatArray) -> FloatArray:
    """The expected share of false claims among each claim and the `sampled` ones with higher posterior log-odds."""
    sampled = np.sort(-sampled)
    surer = np.searchsorted(sampled, -log_odds)
    return (np.append(0, np.cumsum(expit(sampled)))[surer] + expit(-log_odds)) / (surer + 1)
