title: Three kinds of interval
order: 130
aim: How do the three kinds of interval compare on 1,000 replicates, clean and under outliers?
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
    reference: 0.95
    caption: The coverage of 95% intervals by MMD on the normal scale. The grey line is the nominal level.
  length:
    kind: box
    x: n
    y: tau_length
    color: interval
    facet: [epsilon, family]
    caption: The lengths of the same intervals.

findings:
  clean:
    claim: On clean data, the intervals cover between 93% and 97%.
    y: coverage
    where: {epsilon: 0}
    by: interval
    above: 0.93
    below: 0.97
  contaminated:
    claim: With 5% of top-left outliers, they still cover at least 90%.
    source: challenge
    y: coverage
    where: {epsilon: 0.05}
    by: interval
    above: 0.9
