title: Four estimators of θ in small samples
order: 210
aim: Which rank-based estimator of θ is best in small clean samples, and what does each cost?
group: extended
replicates: 1000

data:
  family: [gaussian, clayton, gumbel, frank]
  tau: [0.25, 0.5]
  n: [20, 50, 100]

estimators: {method: [cml, itau, irho, mmd], measure: time}

figures:
  relative-bias:
    x: n
    y: relative_bias
    where: {estimand: theta}
    facet: [tau, family]
    log: x
    reference: 0
    caption: The bias of each estimate of θ, as a share of the true θ.
  efficiency:
    x: n
    y: mse_ratio
    where: {estimand: theta, method: [itau, irho, mmd]}
    facet: [tau, family]
    log: [x, y]
    reference: {As good as CML: 1}
    caption: The MSE of θ over that of CML, on the same data sets. Below 1, CML loses.

tables:
  theta:
    rows: [family, n]
    columns: [measure, estimator]
    value: [relative_bias, rmse]
    where: {estimand: theta, tau: 0.5}
  robust:
    rows: [family, n]
    columns: [measure, estimator]
    value: [median_bias, mad]
    where: {estimand: theta, tau: 0.5}
  seconds: {rows: family, columns: estimator, value: seconds, where: {tau: 0.5, n: 100}}

findings:
  cml-overshoots:
    claim: With 20 rows, CML overestimates θ in every family.
    figure: relative-bias
    y: relative_bias
    where: {estimand: theta, n: 20, method: cml}
    by: family
    above: 0
  inversion-at-20:
    claim: With 20 rows and weak dependence, inverting τ or ρ gives θ a smaller MSE than CML does.
    figure: efficiency
    kind: ratio
    where: {estimand: theta, n: 20, tau: 0.25}
    of: {method: [itau, irho]}
    against: {method: cml}
    by: family
    below: 1
  mmd-at-100:
    claim: With 100 clean rows, MMD estimates θ as well as CML does.
    source: challenge
    figure: efficiency
    kind: ratio
    where: {estimand: theta, n: 100}
    of: {method: mmd}
    against: {method: cml}
    by: family
    below: 1
