title: Robustness in other families
order: 20
aim: Does MMD resist top-left outliers in families other than the Gaussian?
group: paper
replicates: 200
share_draws: [epsilon]

data:
  - family: [clayton, gumbel, frank]
    tau: 0.5
    n: 1000
    contamination: top-left
    epsilon: {from: 0, to: 0.05, step: 0.0025}
  - family: marshall-olkin
    theta: 0.5
    n: 1000
    contamination: top-left
    epsilon: {from: 0, to: 0.05, step: 0.0025}

estimators:
  - {method: [cml, itau]}
  - {method: mmd, scale: [uniform, normal]}

figures:
  figure-3:
    x: epsilon
    y: mse
    facet: family
    log: y
    caption: >
      Figure 3. The MSE of τ against the share of top-left outliers, a panel for each family. The
      truth is τ = 0.5, but α = 0.5 (τ = 1/3) for Marshall–Olkin, which has no density and so
      no CML.
  figure-3-bias:
    x: epsilon
    y: bias
    facet: family
    reference: 0
    caption: The bias in τ behind Figure 3, against the share of top-left outliers.
  figure-3-rmse:
    x: epsilon
    y: rmse
    facet: family
    log: y
    caption: Figure 3 as RMSE, in the units of τ.

tables:
  errors:
    rows: [family, epsilon, measure]
    columns: estimator
    value: [bias, rmse]
    where: {epsilon: [0, 0.01, 0.05]}
    digits: 4
    caption: The bias and the RMSE in Kendall's τ under top-left outliers.

findings:
  top-left:
    claim: >
      With 5% of top-left outliers in Clayton, Gumbel, Frank or Marshall–Olkin data, MMD has a lower
      MSE than CML and the inverted τ.
    source: paper
    kind: ratio
    where: {epsilon: 0.05}
    of: {method: mmd}
    against: {method: [cml, itau]}
    by: family
    below: 1
  clean:
    claim: On clean Clayton, Gumbel and Frank data, CML has a lower MSE than MMD and the inverted τ.
    source: paper
    kind: ratio
    where: {epsilon: 0, family: [clayton, gumbel, frank]}
    of: {method: cml}
    against: {method: [mmd, itau]}
    by: family
    below: 1
  price:
    claim: >
      Robustness costs little: on clean Clayton, Gumbel and Frank data, MMD on the normal scale has
      at most 1.5 times the MSE of CML.
    kind: ratio
    where: {epsilon: 0, family: [clayton, gumbel, frank]}
    of: {scale: normal}
    against: {method: cml}
    by: family
    below: 1.5
