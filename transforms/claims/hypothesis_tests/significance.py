"""Binomial z-scores, p-values, and control of each user's false discovery rate."""

import numpy as np
import polars as pl
from scipy.special import ndtr

from personaworlds.transforms.arrays import FloatArray

# How a user's error budget is divided among the families of tests. The shares add up to one.
LIKES_SHARE, DISLIKES_SHARE, HABITS_SHARE, MOTIVES_SHARE = 0.55, 0.3, 0.05, 0.1

# Moving a count this far towards what was expected makes the normal tail match the exact mid-p one.
CONTINUITY = 0.25
TINY = 1e-9
SMALLEST_P = 1e-300


def binomial_z(hits: FloatArray, trials: FloatArray, chance: FloatArray) -> FloatArray:
    """A binomial count as a z-score: the signed root of its deviance, which stays accurate for a handful of trials."""
    trials = np.maximum(trials, TINY)
    hits = _corrected(hits, trials, chance)
    return np.sign(hits - trials * chance) * np.sqrt(_deviance(hits, trials, chance))


def two_sample_z(hits: FloatArray, trials: FloatArray, chance: FloatArray, known_hits: FloatArray) -> FloatArray:
    """The same where `chance` is only an estimate, from a sample with that many hits."""
    trials, chance = np.maximum(trials, TINY), np.clip(chance, TINY, 1)
    hits, known_trials = _corrected(hits, trials, chance), known_hits / chance
    pooled = (hits + known_hits) / (trials + known_trials)
    deviance = _deviance(hits, trials, pooled) + _deviance(known_hits, known_trials, pooled)
    return np.sign(hits - trials * chance) * np.sqrt(deviance)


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


def fisher_combine(p: FloatArray, other: FloatArray) -> FloatArray:
    """Fisher's combination of two independent p-values."""
    product = np.maximum(p * other, SMALLEST_P)
    return product * (1 - np.log(product))


def q_values() -> pl.Expr:
    """Weighted Benjamini-Hochberg within each `user`. `weighted_p` is a p-value over its test's share of the budget."""
    rate = pl.col("weighted_p") / pl.col("weighted_p").rank("max").over("user")
    return rate.cum_min(reverse=True).over("user", order_by="weighted_p").clip(upper_bound=1)
