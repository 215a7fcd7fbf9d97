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
    caption: The lengths of MMD's 95% bootstrap and subsampling intervals for τ, from 100 resamples.
  coverage:
    kind: points
    x: n
    y: coverage
    color: interval
    facet: family
    reference: {Nominal 95%: 0.95}
    caption: How often MMD's 95% bootstrap and subsampling intervals hold the true τ, on clean data.
  zip:
    kind: zip
    y: tau
    facet: [interval, family, n]
    caption: >
      A zip plot of MMD's 95% intervals. Each line is one replicate's interval, and those furthest
      from the true τ are on top. With the right coverage, the misses begin at the dashed line.

tables:
  intervals:
    rows: [family, n]
    columns: interval
    value: [coverage, length]
    caption: The coverage and the mean length of 95% intervals for τ.

findings:
  coverage:
    claim: >
      On clean data, MMD's 95% bootstrap and subsampling intervals hold the true τ at least 90% of
      the time.
    source: paper
    y: coverage
    by: interval
    above: 0.9
  length:
    claim: >
      Subsampling gives intervals within 20% of the bootstrap's length, once its spread is rescaled.
      The authors' code omits that step.
    kind: ratio
    figure: length
    y: length
    of: {interval: subsampling}
    against: {interval: bootstrap}
    above: 0.8
    below: 1.2
