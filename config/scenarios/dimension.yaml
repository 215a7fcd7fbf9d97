title: More than two dimensions
order: 140
aim: How do efficiency and robustness change with the dimension d?
replicates: 100

data:
  - {family: [gaussian, clayton], tau: 0.5, n: 500, d: [2, 5, 10, 20]}
  - family: [gaussian, clayton]
    tau: 0.5
    n: 500
    d: [2, 5, 10, 20]
    contamination: top-left
    epsilon: 0.05
    outlier_columns: [all, pair]
  - {family: student, df: 4, tau: 0.25, n: 500, d: [2, 5, 10, 20]}
  - {family: gaussian, tau: 0.5, n: 1000, d: [2, 5, 10], contamination: [none, cells], epsilon: 0.05}

estimators:
  - {method: [oracle, cml, mmd, reweighted], where: {n: 1000}}
  - method: [cml, itau, mmd, joint-mmd]
    measure: worst-pair
    where: {family: [gaussian, clayton], n: 500}
  - {method: [cml, itau, mmd, joint-mmd], family: gaussian, where: {family: student}}

figures:
  rmse:
    x: d
    y: rmse
    where: {family: [gaussian, clayton], n: 500}
    facet: [family, contamination, epsilon, outlier_columns]
    log: [x, y]
    caption: >
      The RMSE of τ over all pairs against the dimension: on clean data, with 5% of whole rows replaced
      by outliers, and with outliers in the first two columns only. Gaussian fits have a free
      correlation matrix, and Clayton fits one parameter.
  worst-pair:
    x: d
    y: worst_error
    where: {family: [gaussian, clayton], n: 500}
    facet: [family, contamination, epsilon, outlier_columns]
    log: [x, y]
    caption: The largest error in τ among a fit's pairs, which a mean over all pairs would hide.
  cells:
    x: d
    y: mse_ratio
    where: {n: 1000, method: [cml, mmd, reweighted]}
    facet: contamination
    log: [x, y]
    reference: {As good as the oracle: 1}
    caption: >
      The MSE of τ over that of the oracle, which is CML on the data before any spoiling: on clean
      data, and with gross errors in 5% of the cells, which at d = 10 touch 40% of the rows.
      "Reweighted" is the default of cm.fit.
  wrong-family:
    x: d
    y: bias
    where: {family: student, fitted_family: gaussian}
    log: x
    reference: 0
    caption: >
      The bias in τ of a Gaussian fit to Student data with 4 degrees of freedom and τ = 0.25. The
      joint criterion answers heavy tails with ever stronger correlations, and the sum over pairs
      does not.

findings:
  robust:
    claim: >
      With 5% of top-left outliers, MMD has a lower MSE than CML and the inverted τ in 2 to 20
      dimensions.
    kind: ratio
    where: {contamination: top-left}
    of: {method: mmd}
    against: {method: [cml, itau]}
    by: [family, outlier_columns]
    below: 1
  price:
    claim: On clean data, MMD has at most 1.5 times the MSE of CML in 2 to 20 dimensions.
    kind: ratio
    where: {contamination: none, family: [gaussian, clayton], n: 500}
    of: {method: mmd}
    against: {method: cml}
    by: family
    below: 1.5
  cells:
    claim: With gross errors in 5% of the cells, reweighting has a lower MSE than MMD and CML.
    figure: cells
    kind: ratio
    where: {contamination: cells}
    of: {method: reweighted}
    against: {method: [mmd, cml]}
    by: d
    below: 1
  wrong-family:
    claim: A Gaussian fit to Student data has a bias in τ of at most 0.02, in 2 to 20 dimensions.
    source: challenge
    y: bias
    where: {family: student}
    by: estimator
    above: -0.02
    below: 0.02
