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

estimators:
  - {method: [cml, itau, mmd], measure: worst-pair}

figures:
  rmse:
    x: d
    y: rmse
    facet: [family, contamination, outlier_columns]
    log: [x, y]
    caption: >
      The RMSE over all pairs against the dimension: on clean data, with 5% of whole rows replaced
      by outliers, and with outliers in the first two columns only. Gaussian fits have a free
      correlation matrix, and Clayton fits one parameter.
  worst-pair:
    x: d
    y: worst_error
    facet: [family, contamination, outlier_columns]
    log: [x, y]
    caption: The largest error among a fit's pairs, which a mean over all pairs would hide.

findings:
  price:
    claim: On clean data, MMD has at most twice the MSE of CML in every dimension.
    kind: ratio
    where: {contamination: none}
    of: {method: mmd}
    against: {method: cml}
    by: family
    below: 2
  robust:
    claim: With 5% of outliers, MMD beats CML and the inverted τ in every dimension.
    kind: ratio
    where: {contamination: top-left}
    of: {method: mmd}
    against: {method: [cml, itau]}
    by: [family, outlier_columns]
    below: 1
  worst-pair:
    claim: With outliers in one pair of Gaussian columns, MMD's largest error is at most 0.1.
    y: worst_error
    where: {family: gaussian, outlier_columns: pair, method: mmd}
    by: d
    below: 0.1
