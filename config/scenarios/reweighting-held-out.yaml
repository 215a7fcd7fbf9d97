title: Reweighting in other settings
order: 180
aim: Does reweighting hold up at other τ and n, and under other kinds of outlier?
group: extended
replicates: 200

data:
  - &weak
    family: [gaussian, gumbel]
    tau: 0.2
    n: [300, 3000]
    contamination:
      - none
      - two-clusters
      - filled
      - bottom-right
      - {kind: code, params: {column: 2, score: 999}, label: "code 999"}
      - {kind: cluster, params: {centre1: 1.5, centre2: -0.5, spread: 0.1}, label: "cluster at (1.5, −0.5)"}
      - {kind: cluster, params: {centre1: 0, centre2: -2, spread: 0.3}, label: "cluster at (0, −2)"}
    epsilon: 0.08
  - {<<: *weak, family: [clayton, frank], tau: 0.8, n: [100, 3000]}
  - {<<: *weak, family: frank, tau: -0.6, n: [100, 300]}
  - {<<: *weak, family: clayton, rotation: 90, tau: -0.6, n: [100, 300]}

estimators:
  - {method: [oracle, mmd]}  # The oracle is first, so that mse_ratio is against it.
  - {method: reweighted, set_aside: [errors, groups], interval: asymptotic}

figures:
  kinds:
    x: contamination
    y: mse_ratio
    where: {method: [mmd, reweighted]}
    reduce: {family: max}
    facet: [tau, n]
    log: y
    reference: 1
    caption: >
      The MSE over the oracle's in the less favourable of two families, on clean data and under 8%
      of each kind of outlier.

findings:
  clean:
    claim: On clean data, reweighting has at most 1.15 times the MSE of CML.
    kind: ratio
    where: {contamination: none}
    of: {method: reweighted}
    against: {method: oracle}
    by: [tau, n]
    below: 1.15
  clean-coverage:
    claim: On clean data, the default's 95% interval covers between 93% and 97%, on average over the settings.
    y: coverage
    where: {set_aside: errors, contamination: none}
    reduce: {family: mean, n: mean, tau: mean}
    above: 0.93
    below: 0.97
  groups:
    claim: With groups set aside, reweighting has at most twice the oracle's MSE under 8% of any of these kinds.
    kind: ratio
    where: {epsilon: 0.08}
    of: {set_aside: groups}
    against: {method: oracle}
    by: [tau, n]
    below: 2
  coverage:
    claim: With groups set aside, the 95% interval covers at least 90% under 8% of outliers, on average over the families.
    y: coverage
    where: {set_aside: groups, epsilon: 0.08}
    reduce: {family: mean}
    by: [tau, n]
    above: 0.9
  against-mmd:
    claim: Under 8% of any of these kinds, the default has at most twice the MSE of MMD.
    kind: ratio
    where: {epsilon: 0.08}
    of: {set_aside: errors}
    against: {method: mmd}
    by: [tau, n]
    below: 2
