import mpmath
import numpy as np
import pytest

from copula_mmd.numerics import log_complement


@pytest.mark.filterwarnings("error")
def test_log_complement_has_relative_precision_from_end_to_end():
    log_p = -np.geomspace(1e-300, 700, 400)
    with mpmath.workdps(400):
        exact = [float(mpmath.log(1 - mpmath.exp(x))) for x in log_p]
    np.testing.assert_allclose(log_complement(log_p), exact, rtol=1e-15)
    assert log_complement(np.array([-1e4, -np.inf])).tolist() == [0, 0]
