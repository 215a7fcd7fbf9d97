title: Reweighting in other settings
order: 180
aim: Does reweighting hold up at weak, strong and negative dependence, from 100 to 3,000 rows?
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
    reference: {As good as the oracle: 1}
    caption: >
      The MSE of τ over that of the oracle, which is CML on the clean rows alone. Each point is the
      less favourable of two families, on clean data or under 8% of one kind of outlier.

findings:
  clean:
    claim: >
      On clean data with τ = 0.2, 0.8 or −0.6, reweighting loses nothing to CML: its MSE is at most
      10% higher.
    source: challenge
    figure: kinds
    kind: ratio
    where: {contamination: none}
    of: {set_aside: errors}
    against: {method: oracle}
    by: [tau, n]
    below: 1.1
  against-mmd:
    claim: >
      Under 8% of clustered outliers, codes or filled values, reweighting with groups set aside has
      a lower MSE than MMD, for τ = 0.2, 0.8 or −0.6.
    figure: kinds
    kind: ratio
    where: {epsilon: 0.08}
    of: {set_aside: groups}
    against: {method: mmd}
    by: [tau, n]
    below: 1
  coverage:
    claim: >
      Under 8% of clustered outliers, codes or filled values, the 95% interval of reweighting with
      groups set aside covers at least 90%, on average over two families.
    source: challenge
    y: coverage
    where: {set_aside: groups, epsilon: 0.08}
    reduce: {family: mean}
    by: [tau, n]
    above: 0.9
