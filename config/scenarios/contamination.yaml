title: Robustness to outliers
order: 10
aim: How does the error grow with the share of outliers, for each kind of outlier?
group: paper
replicates: 200
share_draws: [epsilon, contamination]

data:
  family: gaussian
  tau: 0.5
  n: 1000
  contamination: [top-left, bottom-left, uniform, diagonal, "gaussian:0.2", "gaussian:-0.8",
                  "gaussian:0.8", "clayton:0.5", "frank:-0.8", "student:0.5:3"]
  epsilon: {from: 0, to: 0.05, step: 0.0025}

estimators:
  - {method: [cml, itau]}
  - {method: mmd, scale: [uniform, normal]}

figures:
  figure-2:
    x: epsilon
    y: mse
    facet: contamination
    free_y: true
    log: y
    caption: Figure 2. The MSE against the share of outliers. Each kind has a panel, and its own range.
  figure-2-bias:
    x: epsilon
    y: bias
    facet: contamination
    free_y: true
    reference: 0
    caption: The bias behind Figure 2.
  figure-2-rmse:
    x: epsilon
    y: rmse
    facet: contamination
    free_y: true
    log: y
    caption: Figure 2 as RMSE, in the units of τ.

tables:
  rmse:
    rows: contamination
    columns: estimator
    value: rmse
    where: {epsilon: 0.05}
    digits: 4
    caption: The RMSE in Kendall's τ under 5% of each kind of outlier.

findings:
  top-left:
    claim: From 1% of top-left outliers on, MMD beats CML and the inverted τ.
    source: paper
    kind: ratio
    where: {contamination: top-left, epsilon: {from: 0.01}}
    of: {method: mmd}
    against: {method: [cml, itau]}
    by: scale
    below: 1
  every-kind:
    claim: With 5% of outliers, MMD on the normal scale beats CML and the inverted τ.
    source: challenge
    kind: ratio
    where: {epsilon: 0.05}
    of: {scale: normal}
    against: {method: [cml, itau]}
    by: contamination
    below: 1
  unbiased:
    claim: With 5% of outliers, MMD on the normal scale has a bias of at most 0.02.
    source: challenge
    y: bias
    where: {epsilon: 0.05, scale: normal}
    above: -0.02
    below: 0.02
