aim: Does reweighting meet its targets at other τ and n, and under other kinds of outlier?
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
  - {method: reweighted, interval: asymptotic}

figures:
  kinds:
    x: contamination
    y: mse_ratio
    where: {method: [mmd, reweighted]}
    reduce: {family: max}
    facet: [tau, n]
    log: y
    reference: [1, 1.5]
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
    claim: On clean data, its 95% interval covers between 93% and 97%, on average over the settings.
    y: coverage
    where: {method: reweighted, contamination: none}
    reduce: {family: mean, n: mean, tau: mean}
    above: 0.93
    below: 0.97
  clustered:
    claim: Under 8% of any of these kinds, it has at most 1.5 times the MSE of the oracle.
    kind: ratio
    where: {epsilon: 0.08}
    of: {method: reweighted}
    against: {method: oracle}
    by: [tau, n]
    below: 1.5
  coverage:
    claim: Under those, its 95% interval covers at least 90%, on average over the families.
    y: coverage
    where: {method: reweighted, epsilon: 0.08}
    reduce: {family: mean}
    by: [tau, n]
    above: 0.9
  against-mmd:
    claim: Under those, it has at most 1.15 times the MSE of MMD.
    kind: ratio
    where: {epsilon: 0.08}
    of: {method: reweighted}
    against: {method: mmd}
    by: [tau, n]
    below: 1.15
