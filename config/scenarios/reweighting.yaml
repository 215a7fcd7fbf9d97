title: Reweighting, the default estimator
order: 170
aim: How near does reweighting come to removing the outliers by hand, with either `set_aside`?
group: extended
replicates: 200
share_draws: [epsilon, contamination]

data:
  - &clean
    family: [gaussian, student, clayton, gumbel, frank]
    tau: 0.5
    n: 1000
  - <<: *clean
    contamination: &clustered
      [top-left, bottom-left, one-column, both-signs, any-cell, code,
       "cluster:tight", "cluster:near", "cluster:wide", "cluster:aside"]
    epsilon: [0.05, 0.1]
  - {<<: *clean, contamination: [noise, mismatched], epsilon: 0.05}
  # With the two corners, these are the paper's ten kinds.
  - <<: *clean
    family: [gaussian, clayton, gumbel, frank]
    contamination: [uniform, diagonal, "gaussian:0.2", "gaussian:-0.8", "gaussian:0.8",
                    "clayton:0.5", "frank:-0.8", "student:0.5:3"]
    epsilon: 0.05
  - <<: *clean
    family: [gaussian, clayton]
    contamination: &breaking [top-left, "cluster:near"]
    epsilon: [0, 0.2, 0.3, 0.4]
  - {<<: *clean, n: 4000}

estimators:
  - {method: oracle}  # The first, so that mse_ratio is against it.
  - {method: cml, where: {family: [gaussian, clayton], n: 1000}}
  - {method: mmd, where: {n: 1000}}
  - {method: reweighted, interval: asymptotic, where: {n: 1000}}
  - {method: reweighted, set_aside: groups, interval: asymptotic, where: {n: 1000, contamination: none}}
  - {method: reweighted, set_aside: groups, interval: asymptotic, where: {contamination: *clustered}}
  - method: reweighted
    family: [gaussian, student, clayton, gumbel, frank]
    measure: suspects
    where: {n: 4000}
  - function: "plugins/rivals.py:power_divergence"
    label: Power divergence
    where: {family: [gaussian, clayton], n: 1000}
  - function: "plugins/rivals.py:trimmed_likelihood"
    label: Trimmed likelihood
    where: {family: [gaussian, clayton], n: 1000}

figures:
  kinds:
    x: contamination
    y: mse_ratio
    where: {contamination: *clustered, epsilon: [0.05, 0.1], method: [mmd, reweighted]}
    facet: [family, epsilon]
    log: y
    reference: 1
    caption: The MSE over the oracle's under each clustered kind of outlier.
  scattered:
    x: contamination
    y: mse_ratio
    where:
      family: [gaussian, clayton, gumbel, frank]
      contamination: &scattered
        [noise, mismatched, uniform, diagonal, "gaussian:0.2", "gaussian:-0.8", "gaussian:0.8",
         "clayton:0.5", "frank:-0.8", "student:0.5:3"]
      method: [mmd, reweighted]
    facet: family
    log: y
    reference: 1
    caption: The MSE over the oracle's under 5% of scattered outliers, which look like inliers.
  rivals:
    x: contamination
    y: mse_ratio
    where:
      family: [gaussian, clayton]
      contamination: *clustered
      epsilon: 0.05
      method: [mmd, reweighted, function]
    facet: family
    log: y
    reference: 1
    caption: The MSE over the oracle's of five robust estimators, under 5% of each clustered kind.
  coverage:
    x: contamination
    y: coverage
    where: {method: reweighted, n: 1000, epsilon: 0.05}
    reduce: {family: mean}
    reference: 0.95
    caption: The coverage of reweighting's 95% interval under 5% of each kind of outlier.
  breakdown:
    x: epsilon
    y: mse_ratio
    where: {family: [gaussian, clayton], contamination: *breaking, method: [cml, mmd, reweighted, function]}
    facet: [family, contamination]
    log: y
    reference: 1
    caption: The breakdown plot. The MSE over the oracle's as the share of outliers grows to 40%.
  wrong-family:
    x: fitted_family
    y: bias
    where: {n: 4000, method: reweighted}
    facet: family
    reference: [-0.06, 0, 0.06]
    caption: The bias in τ of each family's fit to clean data, with a panel for each true family.

tables:
  kinds:
    rows: contamination
    columns: estimator
    value: mse_ratio
    where: {family: gaussian, epsilon: 0.05, method: [mmd, reweighted, function]}
    digits: 2
    caption: The MSE of five robust estimators over the oracle's, under 5% of each kind of outlier.

findings:
  clean:
    claim: On clean data, reweighting has at most 1.15 times the MSE of CML, with either setting.
    figure: breakdown
    kind: ratio
    where: {contamination: none, n: 1000}
    of: {method: reweighted}
    against: {method: oracle}
    by: family
    below: 1.15
  clean-coverage:
    claim: On clean data, the default's 95% interval covers between 93% and 97%, on average over the families.
    y: coverage
    where: {set_aside: errors, contamination: none, n: 1000}
    reduce: {family: mean}
    above: 0.93
    below: 0.97
  errors:
    claim: >
      Under 5% or 10% of codes, gross errors, a far corner or a tight cluster, the default has at
      most 1.5 times the MSE of the oracle.
    figure: kinds
    kind: ratio
    where:
      contamination: &errors [top-left, one-column, both-signs, any-cell, code, "cluster:tight"]
      epsilon: [0.05, 0.1]
    of: {set_aside: errors}
    against: {method: oracle}
    by: contamination
    below: 1.5
  coverage:
    claim: Under such errors, the default's 95% interval covers at least 90%, on average over the families.
    y: coverage
    where: {set_aside: errors, contamination: *errors, epsilon: [0.05, 0.1]}
    reduce: {family: mean}
    by: contamination
    above: 0.9
  kept:
    claim: Under 5% or 10% of a cluster that it keeps, the default has at most twice the MSE of MMD.
    figure: kinds
    kind: ratio
    where:
      contamination: [bottom-left, "cluster:near", "cluster:wide", "cluster:aside"]
      epsilon: [0.05, 0.1]
    of: {set_aside: errors}
    against: {method: mmd}
    by: contamination
    below: 2
  groups:
    claim: With groups set aside, reweighting has at most twice the oracle's MSE under any clustered kind.
    figure: kinds
    kind: ratio
    where: {contamination: *clustered, epsilon: [0.05, 0.1]}
    of: {set_aside: groups}
    against: {method: oracle}
    by: contamination
    below: 2
  scattered:
    claim: Under 5% of any scattered kind, the default has at most twice the MSE of MMD.
    figure: scattered
    kind: ratio
    where: {contamination: *scattered}
    of: {set_aside: errors}
    against: {method: mmd}
    by: contamination
    below: 2
  scattered-coverage:
    claim: Under scattered outliers, the default's interval covers at least 90%, on average over the families.
    y: coverage
    where: {set_aside: errors, contamination: *scattered}
    reduce: {family: mean}
    by: contamination
    above: 0.9
  rivals:
    claim: With groups set aside, reweighting beats either rival under 5% of any clustered kind.
    figure: rivals
    kind: ratio
    where: {family: [gaussian, clayton], contamination: *clustered, epsilon: 0.05}
    of: {set_aside: groups}
    against: {method: function}
    by: family
    below: 1
  wrong-family:
    claim: On clean data from any of the families, the default's fit by any other has a bias in τ under 0.06.
    y: bias
    where: {method: reweighted, n: 4000}
    by: family
    above: -0.06
    below: 0.06
  false-suspects:
    claim: On 4,000 clean rows from any of the families, the default suspects at most 2% of them.
    figure: wrong-family
    y: suspect_share
    where: {method: reweighted, n: 4000}
    by: family
    below: 0.02
