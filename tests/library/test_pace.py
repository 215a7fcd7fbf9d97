import itertools

import pytest

from copula_mmd import pace


@pytest.mark.parametrize(
    ("seconds_a_step", "said"),
    [
        (0.1, []),
        (3, ["The test will take about 50 minutes more. Use fewer resamples."]),
        (36, ["The test will take about 10 hours more. Use fewer resamples."]),
    ],
)
def test_long_work_says_once_how_long_it_will_take(seconds_a_step, said, monkeypatch, caplog):
    clock = itertools.chain([0], itertools.count(0, seconds_a_step))
    monkeypatch.setattr(pace, "monotonic", lambda: next(clock))
    steps = range(1000)
    assert list(pace.paced(steps, "The test", "Use fewer resamples.")) == list(steps)
    assert caplog.messages == said
