title: The theorems
order: 70
aim: Do consistency, asymptotic normality and the finite-sample bound show in simulation?
replicates: 300

data:
  family: [gaussian, clayton]
  tau: 0.5
  n: [100, 300, 1000, 3000, 10000]
  contamination: top-left
  epsilon: [0, 0.05]
  outlier_count: binomial  # The theorems are about independent draws from the mixture.

estimators:
  # The bound needs a kernel that is C² on the closed square, which rules out the normal scale.
  - {method: mmd, scale: uniform, gamma: 0.25, measure: [standard-error, distance]}
  - {method: mmd, scale: normal, measure: standard-error, where: {epsilon: 0}}

figures:
  consistency:
    x: n
    y: rmse
    where: {epsilon: 0}
    facet: family
    log: [x, y]
    caption: The RMSE of MMD's τ against the sample size, on clean data. The theory predicts a slope of −1/2.
  normality:
    kind: qq
    y: studentised
    where: {epsilon: 0, n: [100, 1000, 10000]}
    facet: [family, n]
    caption: MMD's errors in τ over their estimated standard errors, against the standard normal law.
  standard-errors:
    x: n
    y: [sd, standard_error]
    where: {epsilon: 0}
    facet: [family, scale]
    log: [x, y]
    caption: >
      The observed standard deviation of MMD's estimates of τ, and the mean of their estimated
      standard errors. Where the theory is right, the two lines coincide.
  bound:
    x: n
    y: [distance, bound]
    where: {scale: uniform}
    color: epsilon
    facet: family
    log: [x, y]
    reference: {"√2, the largest possible MMD": 1.4142}
    caption: >
      The mean MMD between the fitted copula and the law of the data, and the bound that it obeys
      with probability 95%, for γ = 0.25. No MMD exceeds √2, the grey line: above it the bound is vacuous.

findings:
  consistency:
    claim: >
      MMD is consistent at the rate 1/√n: on clean data, its log RMSE falls with log n at a slope
      within 0.05 of −1/2.
    source: paper
    kind: slope
    x: n
    y: rmse
    where: {epsilon: 0}
    by: [family, scale]
    above: -0.55
    below: -0.45
  standard-errors:
    claim: >
      On clean data, MMD's estimated standard error is within 10% of the observed standard
      deviation.
    figure: standard-errors
    y: standard_error
    per: sd
    where: {epsilon: 0}
    by: n
    above: 0.9
    below: 1.1
  asymptotic:
    claim: >
      MMD's normal limit is centred on the truth: at n = 10,000 the studentised error has a mean
      within 0.2 of zero.
    source: paper
    y: studentised
    where: {epsilon: 0, n: 10000}
    above: -0.2
    below: 0.2
  bound-holds:
    claim: The paper's finite-sample bound on the MMD is exceeded at most 5% of the time.
    source: paper
    figure: bound
    y: exceeded
    where: {scale: uniform}
    by: epsilon
    below: 0.05
  bound-vacuous:
    claim: >
      The finite-sample bound says something at the paper's n = 1000: by then it is below √2, the
      largest possible MMD.
    source: challenge
    kind: crossing
    x: n
    y: bound
    threshold: 1.41421356
    where: {scale: uniform}
    by: epsilon
    below: 1000
  bound-tight:
    claim: >
      The finite-sample bound is tight: at n = 10,000 it is at most ten times the observed MMD.
    source: challenge
    y: bound
    per: distance
    where: {scale: uniform, n: 10000}
    by: epsilon
    below: 10
