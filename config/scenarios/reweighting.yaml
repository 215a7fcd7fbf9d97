title: Reweighting, the default estimator
order: 170
aim: >
  Reweighting, the default of cm.fit, sets plain errors aside and fits the rest by a bounded
  likelihood. On request it sets odd groups aside too. How near does it come to the oracle, which is
  CML on the clean rows alone?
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
    reference: {As good as the oracle: 1}
    panel_height: 26 mm
    caption: The MSE of τ over the oracle's, under 5% and 10% of each clustered kind of outlier.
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
    reference: {As good as the oracle: 1}
    caption: The MSE of τ over the oracle's, under 5% of scattered outliers, which look like inliers.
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
    reference: {As good as the oracle: 1}
    caption: The MSE of τ over the oracle's for five robust estimators, under 5% of each clustered kind.
  coverage:
    x: contamination
    y: coverage
    where: {method: reweighted, n: 1000, epsilon: 0.05}
    reduce: {family: mean}
    reference: {Nominal 95%: 0.95}
    caption: >
      How often reweighting's 95% interval holds the true τ, under 5% of each kind of outlier. It is a
      mean over five families, or from "uniform" on over the four without Student.
  breakdown:
    x: epsilon
    y: mse_ratio
    where: {family: [gaussian, clayton], contamination: *breaking, method: [cml, mmd, reweighted, function]}
    facet: [family, contamination]
    log: y
    reference: {As good as the oracle: 1}
    caption: The breakdown plot. The MSE of τ over the oracle's as the share of outliers grows to 40%.
  wrong-family:
    x: fitted_family
    y: bias
    where: {n: 4000, method: reweighted}
    facet: family
    reference: 0
    labels:
      family: {gaussian: Gaussian data, student: Student data, clayton: Clayton data,
               gumbel: Gumbel data, frank: Frank data}
    caption: The bias in τ when reweighting fits each family to clean data from each family.

tables:
  kinds:
    rows: contamination
    columns: estimator
    value: mse_ratio
    where: {family: gaussian, epsilon: 0.05, method: [mmd, reweighted, function]}
    digits: 2
    caption: The MSE of five robust estimators over the oracle's, under 5% of each kind of outlier.

findings:
  errors:
    claim: >
      Under 5% or 10% of plain errors (codes, gross values, the top-left corner or a tight cluster),
      reweighting comes near the oracle: its MSE is at most 1.5 times as large.
    figure: kinds
    kind: ratio
    where:
      contamination: &errors [top-left, one-column, both-signs, any-cell, code, "cluster:tight"]
      epsilon: [0.05, 0.1]
    of: {set_aside: errors}
    against: {method: oracle}
    by: contamination
    below: 1.5
  kept:
    claim: >
      Under 5% or 10% of a cluster that is no plain error, and so is kept, reweighting has a lower MSE
      than MMD.
    source: challenge
    figure: kinds
    kind: ratio
    where:
      contamination: &kept [bottom-left, "cluster:near", "cluster:wide", "cluster:aside"]
      epsilon: [0.05, 0.1]
    of: {set_aside: errors}
    against: {method: mmd}
    by: contamination
    below: 1
  groups:
    claim: >
      Under 5% or 10% of a cluster that is no plain error, reweighting with groups set aside has a
      lower MSE than MMD.
    figure: kinds
    kind: ratio
    where: {contamination: *kept, epsilon: [0.05, 0.1]}
    of: {set_aside: groups}
    against: {method: mmd}
    by: contamination
    below: 1
  scattered:
    claim: Under 5% of outliers that are scattered among the inliers, reweighting has a lower MSE than MMD.
    source: challenge
    figure: scattered
    kind: ratio
    where: {contamination: *scattered}
    of: {set_aside: errors}
    against: {method: mmd}
    by: contamination
    below: 1
  rivals:
    claim: >
      Under 5% of any clustered kind of outlier, reweighting with groups set aside has a lower MSE
      than the density power divergence and the trimmed likelihood.
    figure: rivals
    kind: ratio
    where: {family: [gaussian, clayton], contamination: *clustered, epsilon: 0.05}
    of: {set_aside: groups}
    against: {method: function}
    by: family
    below: 1
  coverage:
    claim: >
      Under 5% or 10% of plain errors, reweighting's 95% interval covers at least 90%, on average over
      five families.
    y: coverage
    where: {set_aside: errors, contamination: *errors, epsilon: [0.05, 0.1]}
    reduce: {family: mean}
    by: contamination
    above: 0.9
  scattered-coverage:
    claim: >
      Under 5% of scattered outliers, reweighting's 95% interval covers at least 90%, on average over
      the families.
    source: challenge
    y: coverage
    where: {set_aside: errors, contamination: *scattered}
    reduce: {family: mean}
    by: contamination
    above: 0.9
  clean:
    claim: On clean data with τ = 0.5, reweighting has a lower MSE than MMD.
    figure: breakdown
    kind: ratio
    where: {contamination: none, n: 1000}
    of: {set_aside: errors}
    against: {method: mmd}
    by: family
    below: 1
