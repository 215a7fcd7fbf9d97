title: Asymptotic intervals
order: 120
aim: Do the default, asymptotic 95% intervals cover, on clean data and under outliers?
replicates: 2000

data:
  - {family: gaussian, tau: [-0.7, 0, 0.3, 0.7], n: [100, 300, 1000]}
  - {family: [clayton, gumbel, frank], tau: [0.3, 0.7], n: [100, 300, 1000]}
  - {family: [joe, marshall-olkin, plackett, student], tau: [0.3, 0.7], n: 100}
  - family: [gaussian, clayton]
    tau: 0.5
    n: 500
    contamination: [top-left, bottom-left]
    epsilon: [0.01, 0.05]

estimators:
  - {method: [cml, itau, mmd], interval: asymptotic}

figures:
  clean:
    kind: points
    x: n
    y: coverage
    where: {epsilon: 0}
    facet: [family, tau]
    reference: {Nominal 95%: 0.95}
    caption: How often the asymptotic 95% interval holds the true τ, on clean data.
  contaminated:
    kind: points
    x: epsilon
    y: coverage
    where: {epsilon: [0.01, 0.05]}
    facet: [contamination, family]
    reference: {Nominal 95%: 0.95}
    caption: >
      How often the asymptotic 95% interval holds the true τ under outliers. An interval is centred on
      the estimate, so a bias that is large beside the standard error ruins it, MMD's included.

findings:
  clean:
    claim: >
      On clean data, the asymptotic 95% intervals of CML, the inverted τ and MMD cover between 93%
      and 97%, for n ≥ 100 and |τ| ≤ 0.7.
    y: coverage
    where: {epsilon: 0}
    by: estimator
    above: 0.93
    below: 0.97
  contaminated:
    claim: >
      With 5% of outliers in the top-left or bottom-left corner, MMD's asymptotic 95% interval
      covers at least 90%.
    source: challenge
    figure: contaminated
    y: coverage
    where: {epsilon: 0.05, method: mmd}
    by: [family, contamination]
    above: 0.9
  rivals:
    claim: >
      With 1% of top-left outliers, the asymptotic 95% intervals of CML, the inverted τ and MMD
      cover at least 90%.
    source: challenge
    figure: contaminated
    y: coverage
    where: {epsilon: 0.01, contamination: top-left}
    by: estimator
    above: 0.9
