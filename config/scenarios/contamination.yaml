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
    log: y
    caption: >
      Figure 2. The MSE of τ against the share of outliers, with a panel for each kind and one
      logarithmic scale for all. Top-left outliers ruin canonical maximum likelihood (CML) and the
      inversion of Kendall's τ, but not MMD. The other kinds do far less harm.
  ratio:
    x: contamination
    y: mse_ratio
    where: {epsilon: 0.05, method: [itau, mmd]}
    log: y
    reference: {As good as CML: 1}
    caption: >
      The right-hand ends of Figure 2's curves, each over CML's on the same data. Below the line,
      an estimator beats CML.
  figure-2-bias:
    x: epsilon
    y: bias
    facet: contamination
    reference: 0
    caption: The bias in τ behind Figure 2, against the share of each kind of outlier.
  figure-2-rmse:
    x: epsilon
    y: rmse
    facet: contamination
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
    claim: >
      With 1% to 5% of top-left outliers in Gaussian data at τ = 0.5, MMD has a lower MSE than CML
      and the inverted τ.
    source: paper
    kind: ratio
    where: {contamination: top-left, epsilon: {from: 0.01}}
    of: {method: mmd}
    against: {method: [cml, itau]}
    by: scale
    below: 1
  every-kind:
    claim: >
      Under 5% of each of the ten kinds of outlier, MMD on the normal scale has a lower MSE than CML
      and the inverted τ.
    source: challenge
    figure: ratio
    kind: ratio
    where: {epsilon: 0.05}
    of: {scale: normal}
    against: {method: [cml, itau]}
    by: contamination
    below: 1
  unbiased:
    claim: >
      Under 5% of each of the ten kinds of outlier, MMD on the normal scale has a bias in τ of at
      most 0.02.
    source: challenge
    y: bias
    where: {epsilon: 0.05, scale: normal}
    by: contamination
    above: -0.02
    below: 0.02
