title: Three kinds of interval
order: 130
aim: How do MMD's asymptotic, bootstrap and subsampling intervals compare, clean and under outliers?
group: extended
replicates: 1000

data:
  family: [gaussian, clayton]
  tau: 0.5
  n: [100, 500]
  contamination: top-left
  epsilon: [0, 0.05]

estimators:
  - {method: mmd, interval: [asymptotic, bootstrap, subsampling], resamples: 99}

figures:
  coverage:
    kind: points
    x: n
    y: coverage
    color: interval
    facet: [epsilon, family]
    reference: {Nominal 95%: 0.95}
    caption: How often MMD's three kinds of 95% interval hold the true τ, clean and with top-left outliers.
  length:
    kind: box
    x: n
    y: tau_length
    color: interval
    facet: [epsilon, family]
    caption: The lengths of MMD's three kinds of 95% interval for τ.

findings:
  clean:
    claim: On clean data, each of MMD's three kinds of 95% interval covers between 93% and 97%.
    y: coverage
    where: {epsilon: 0}
    by: interval
    above: 0.93
    below: 0.97
  contaminated:
    claim: >
      With 5% of top-left outliers, each of MMD's three kinds of 95% interval covers at least 90%.
    source: challenge
    y: coverage
    where: {epsilon: 0.05}
    by: interval
    above: 0.9
