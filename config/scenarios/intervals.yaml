title: Bootstrap and subsampling intervals
order: 60
aim: How long are MMD's bootstrap and subsampling intervals, and how often do they cover?
group: paper
replicates: 100

data:
  family: [gaussian, clayton]
  tau: 0.5
  n: [1000, 2000]

estimators:
  - {method: mmd, scale: uniform, interval: [bootstrap, subsampling], resamples: 100}

figures:
  length:
    kind: box
    x: n
    y: tau_length
    color: interval
    facet: family
    caption: The lengths of 95% intervals for τ by MMD on the uniform scale, from 100 resamples.
  coverage:
    kind: points
    x: n
    y: coverage
    color: interval
    facet: family
    reference: 0.95
    caption: The coverage of those intervals. The grey line is the nominal 95%.

tables:
  intervals:
    rows: [family, n]
    columns: interval
    value: [coverage, length]
    caption: The coverage and the mean length of 95% intervals for τ.

findings:
  coverage:
    claim: MMD's 95% bootstrap and subsampling intervals cover at least 90% of the time.
    source: paper
    y: coverage
    by: interval
    above: 0.9
  length:
    claim: Subsampling, once rescaled, gives intervals within 20% of the bootstrap's length.
    kind: ratio
    y: length
    of: {interval: subsampling}
    against: {interval: bootstrap}
    above: 0.8
    below: 1.2
