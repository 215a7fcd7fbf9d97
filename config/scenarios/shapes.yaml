title: Families with several parameters
order: 150
aim: How well do CML and MMD recover the parameters and tails of Student, BB1 and Tawn copulas?
group: extended
replicates: 300

data:
  - family: [student, bb1, tawn]
    tau: 0.4
    df: 4
    delta: 1.3
    psi1: 0.6
    psi2: 0.9
    n: 1000
    contamination: [none, uniform, top-left]
    epsilon: 0.05

estimators:
  - {method: [cml, mmd], interval: asymptotic, estimands: [df, lower_tail, upper_tail]}

figures:
  parameters:
    x: contamination
    y: rmse
    where: {estimand: [theta, df, delta, psi1, psi2]}
    facet: [family, estimand]
    free_y: true
    caption: The RMSE of each parameter, on clean data and with 5% of outliers.
  tails:
    x: contamination
    y: bias
    where: {estimand: [lower_tail, upper_tail]}
    facet: [estimand, family]
    reference: 0
    caption: >
      The bias in the coefficients of tail dependence, on clean data and with 5% of outliers.
      A Tawn copula has no lower tail, so every fit is right about that.
  coverage:
    x: contamination
    y: coverage
    facet: [family, estimand]
    reference: {Nominal 95%: 0.95}
    caption: How often the 95% interval holds the true value, on clean data and with 5% of outliers.

findings:
  coverage:
    claim: >
      On clean Student, BB1 and Tawn data, the 95% intervals of CML and MMD for each parameter cover
      at least 90%.
    y: coverage
    where: {contamination: none, estimand: [theta, df, delta, psi1, psi2]}
    by: [family, method]
    above: 0.9
  tail-coverage:
    claim: >
      On clean Student, BB1 and Tawn data, the 95% intervals of CML and MMD for each tail
      coefficient cover at least 90%.
    y: coverage
    where: {contamination: none, estimand: [lower_tail, upper_tail]}
    by: [family, method]
    above: 0.9
  price:
    claim: >
      On clean Student, BB1 and Tawn data, MMD has at most twice the MSE of CML in each parameter.
    source: challenge
    kind: ratio
    where: {contamination: none, estimand: [theta, df, delta, psi1, psi2]}
    of: {method: mmd}
    against: {method: cml}
    by: [family, estimand]
    below: 2
  robust:
    claim: >
      With 5% of outliers in Student, BB1 and Tawn data, MMD has a lower MSE than CML in each
      parameter.
    source: challenge
    kind: ratio
    where: {epsilon: 0.05, estimand: [theta, df, delta, psi1, psi2]}
    of: {method: mmd}
    against: {method: cml}
    by: [family, contamination]
    below: 1
  upper-tail:
    claim: >
      With 5% of outliers in Student, BB1 and Tawn data, MMD has a lower MSE than CML in the upper
      tail's coefficient.
    source: challenge
    figure: tails
    kind: ratio
    where: {epsilon: 0.05, estimand: upper_tail}
    of: {method: mmd}
    against: {method: cml}
    by: [family, contamination]
    below: 1
