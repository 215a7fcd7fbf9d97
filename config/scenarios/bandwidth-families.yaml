title: The bandwidth in other families
order: 50
aim: Which bandwidth γ suits the Clayton, Gumbel, Frank and Marshall–Olkin families?
group: paper
replicates: 200

data:
  - family: [clayton, gumbel, frank]
    tau: {from: 0.1, to: 0.9, step: 0.1}
    n: 1000
    contamination: top-left
    epsilon: [0, 0.05]
  - family: marshall-olkin
    theta: {from: 0.2, to: 0.9, step: 0.1}
    n: 1000
    contamination: top-left
    epsilon: [0, 0.05]

estimators:
  - {method: [cml, itau]}
  - method: mmd
    scale: [uniform, normal]
    gamma: [0.05, 0.07, 0.09, 0.1, 0.12, 0.15, 0.18, 0.2, 0.25, 0.3, 0.35,
            0.4, 0.6, 0.8, 0.9, 1, 1.1, 1.2, 1.4, 1.6, 1.8, 2]
    solver: [descent, global]
    start: [random, kendall]

figures:
  worst:
    x: gamma
    y: mse
    where: {epsilon: 0.05, tau: {to: 0.8}, method: mmd}
    reduce: {tau: max}
    color: solver
    linestyle: start
    facet: [scale, family]
    log: [x, y]
    caption: >
      Figure 7 for the other families. The worst MSE of τ over τ ≤ 0.8 against the bandwidth, with 5%
      of top-left outliers. A family's best γ is where its curve is lowest.
  map-clayton:
    kind: heatmap
    x: gamma
    y: tau
    value: mse
    where: {family: clayton}
    facet: [solver, start, scale, epsilon]
    log: [x, value]
    caption: The MSE of τ by the true τ and the bandwidth, for the Clayton family.
  map-gumbel:
    kind: heatmap
    x: gamma
    y: tau
    value: mse
    where: {family: gumbel}
    facet: [solver, start, scale, epsilon]
    log: [x, value]
    caption: The MSE of τ by the true τ and the bandwidth, for the Gumbel family.
  map-frank:
    kind: heatmap
    x: gamma
    y: tau
    value: mse
    where: {family: frank}
    facet: [solver, start, scale, epsilon]
    log: [x, value]
    caption: The MSE of τ by the true τ and the bandwidth, for the Frank family.
  map-marshall-olkin:
    kind: heatmap
    x: gamma
    y: theta
    value: mse
    where: {family: marshall-olkin}
    facet: [solver, start, scale, epsilon]
    log: [x, value]
    labels: {y: Parameter α}
    caption: The MSE of τ by the true α and the bandwidth, for the Marshall–Olkin family.

findings:
  best-archimedean-uniform:
    claim: For Clayton and Gumbel on the uniform scale, the best γ is within a factor of two of the authors' 0.1.
    source: paper
    kind: best
    x: gamma
    where: {family: [clayton, gumbel], scale: uniform, start: [random, null], epsilon: 0.05, tau: {to: 0.8}}
    reduce: {tau: max}
    by: [family, solver]
    above: 0.05
    below: 0.2
  best-archimedean-normal:
    claim: For Clayton and Gumbel on the normal scale, the best γ is within a factor of two of the authors' 0.4.
    source: paper
    kind: best
    x: gamma
    where: {family: [clayton, gumbel], scale: normal, start: [random, null], epsilon: 0.05, tau: {to: 0.8}}
    reduce: {tau: max}
    by: [family, solver]
    above: 0.2
    below: 0.8
  best-frank-uniform:
    claim: For Frank on the uniform scale, the best γ is within a factor of two of the authors' 0.25.
    source: paper
    kind: best
    x: gamma
    where: {family: frank, scale: uniform, start: [random, null], epsilon: 0.05, tau: {to: 0.8}}
    reduce: {tau: max}
    by: [family, solver]
    above: 0.125
    below: 0.5
  best-marshall-olkin-uniform:
    claim: For Marshall–Olkin on the uniform scale, the best γ is within a factor of two of the authors' 0.2.
    source: paper
    kind: best
    x: gamma
    where: {family: marshall-olkin, scale: uniform, start: [random, null], epsilon: 0.05, tau: {to: 0.8}}
    reduce: {tau: max}
    by: [family, solver]
    above: 0.1
    below: 0.4
  best-others-normal:
    claim: For Frank and Marshall–Olkin on the normal scale, the best γ is within a factor of two of the authors' 0.8.
    source: paper
    kind: best
    x: gamma
    where: {family: [frank, marshall-olkin], scale: normal, start: [random, null], epsilon: 0.05, tau: {to: 0.8}}
    reduce: {tau: max}
    by: [family, solver]
    above: 0.4
    below: 1.6
