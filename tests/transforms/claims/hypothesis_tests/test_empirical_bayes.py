import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit

from personaworlds.transforms.claims.hypothesis_tests.empirical_bayes import ABOVE, LOG_ODDS_RATIOS, Counts, fit_prior

USERS, TRIALS, CHANCE = 4000, 60.0, 0.05


def observe(effects, seed=0):
    hits = np.random.default_rng(seed).binomial(int(TRIALS), expit(logit(CHANCE) + effects))
    return Counts(hits.astype(float), np.full(len(hits), TRIALS), np.full(len(hits), CHANCE))


def prior_of(counts):
    return fit_prior(np.zeros(USERS, int), counts, np.ones(USERS), 1)[0]


def test_the_likelihood_is_binomial():
    exact = stats.binom.logpmf(7, 40, expit(logit(0.1) + LOG_ODDS_RATIOS)) - stats.binom.logpmf(7, 40, 0.1)
    assert Counts(*np.array([[7], [40], [0.1]])).log_likelihood()[0] == pytest.approx(exact)


def test_the_prior_collapses_where_users_do_not_differ():
    assert prior_of(observe(np.zeros(USERS)))[ABOVE].sum() < 0.03


def test_the_posterior_states_its_own_false_discovery_rate():
    random = np.random.default_rng(1)
    effects = np.where(random.random(USERS) < 0.2, random.uniform(0.5, 2, USERS), 0)
    counts = observe(effects)
    prior = prior_of(counts)
    posterior = prior * np.exp(counts.log_likelihood())
    doubt = posterior[:, ~ABOVE].sum(axis=1) / posterior.sum(axis=1)
    claimed = doubt <= 0.25
    assert prior[ABOVE].sum() == pytest.approx(0.2, abs=0.04) and claimed.sum() > 400
    assert (effects[claimed] == 0).mean() == pytest.approx(doubt[claimed].mean(), abs=0.015)
