"""A matrix of τ keeps its names wherever it is sent."""

import copy
import pickle

import numpy as np
import pytest

import copula_mmd as cm


@pytest.mark.parametrize(
    "duplicate",
    [lambda x: pickle.loads(pickle.dumps(x)), copy.copy, copy.deepcopy],
)
def test_a_copy_keeps_the_names_and_shares_no_memory(duplicate):
    x = cm.Gaussian(0.5, d=3).rvs(100, rng=0)
    tau = cm.fit(dict(zip("abc", x.T, strict=True)), "gaussian", method="itau").tau
    other = duplicate(tau)
    assert other["a", "c"] == tau[0, 2]
    assert repr(other) == repr(tau)
    assert not np.shares_memory(other, tau)
    assert np.array_equal(duplicate(tau.reshape(-1)), np.ravel(tau))
