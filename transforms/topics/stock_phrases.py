"""Finds boilerplate that many texts repeat, such as "subscribe for weekly updates", so that it makes no topic."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

# A stock phrase has at least three words. Two that always go together are more often a name.
LEAST_WORDS = 3
LEAST_TEXTS = 8
# Its words share this much of the texts that either is in.
LEAST_OVERLAP = 0.7
MOST_WORDS = 2000


def stock_phrase_lengths(doc_terms: sparse.csr_array, is_word: NDArray[np.bool_]) -> NDArray[np.int64]:
    """For each term, how many words its stock phrase has; 1 for a term that stands on its own."""
    counts = doc_terms.sum(axis=0) * is_word
    common = np.argsort(-counts, kind="stable")[:MOST_WORDS]
    common = common[counts[common] >= LEAST_TEXTS]
    words = doc_terms[:, common]
    together = (words.T @ words).tocoo()
    either = counts[common][together.row] + counts[common][together.col] - together.data
    n_words = np.bincount(together.row[together.data >= LEAST_OVERLAP * either], minlength=len(common))
    lengths = np.ones(doc_terms.shape[1], np.int64)
    lengths[common] = np.where(n_words >= LEAST_WORDS, n_words, 1)
    return lengths
