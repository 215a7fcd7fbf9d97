title: The kernel and its bandwidth
order: 40
aim: How do the kernel, its scale and its bandwidth γ affect the error in the Gaussian family?
group: paper
replicates: 200

data:
  family: gaussian
  tau: {from: -0.9, to: 0.9, step: 0.1}
  n: 1000
  contamination: top-left
  epsilon: [0, 0.05]

estimators:
  - {method: [cml, itau]}
  - method: mmd
    kernel: [gaussian, exp-l2, exp-l1]
    scale: [uniform, normal]
    gamma: [0.05, 0.07, 0.09, 0.1, 0.12, 0.15, 0.18, 0.2, 0.25, 0.3, 0.35,
            0.4, 0.6, 0.8, 0.9, 1, 1.1, 1.2, 1.4, 1.6, 1.8, 2]
    solver: [descent, global]
    start: [random, kendall]

figures:
  figure-1:
    x: gamma
    y: mse
    where: {epsilon: 0.05, tau: {from: -0.8, to: 0.8}, start: [random, null]}
    reduce: {tau: max}
    color: kernel
    facet: [solver, scale]
    log: [x, y]
    caption: >
      Figure 1. The worst MSE of τ over |τ| ≤ 0.8 against the bandwidth, with 5% of top-left
      outliers. The top row is the paper's figure, by gradient descent from a random start. The
      bottom row is the true minimiser of the same criterion on the same data. CML and the inverted τ
      have no bandwidth, and are level lines.
  figure-7:
    x: gamma
    y: mse
    where: {kernel: gaussian, tau: {from: -0.8, to: 0.8}}
    reduce: {tau: max}
    color: solver
    linestyle: start
    facet: [epsilon, scale]
    log: [x, y]
    caption: >
      Figure 7, of the supplement. The worst MSE of τ over |τ| ≤ 0.8 against the bandwidth, for the
      Gaussian kernel, by the descent's starting point and for the true minimiser.
  map-gaussian:
    kind: heatmap
    x: gamma
    y: tau
    value: mse
    where: {kernel: gaussian}
    facet: [solver, start, scale, epsilon]
    log: [x, value]
    caption: The MSE of τ by the true τ and the bandwidth, for the Gaussian family and kernel.

findings:
  best-uniform:
    claim: >
      For the Gaussian family on the uniform scale, the descent's best γ is within a factor of two
      of the authors' 0.25.
    source: paper
    figure: figure-1
    kind: best
    x: gamma
    where: {kernel: gaussian, scale: uniform, start: random, epsilon: 0.05, tau: {from: -0.8, to: 0.8}}
    reduce: {tau: max}
    above: 0.125
    below: 0.5
  best-normal:
    claim: >
      For the Gaussian family on the normal scale, the descent's best γ is within a factor of two of
      the authors' 0.8.
    source: paper
    figure: figure-1
    kind: best
    x: gamma
    where: {kernel: gaussian, scale: normal, start: random, epsilon: 0.05, tau: {from: -0.8, to: 0.8}}
    reduce: {tau: max}
    above: 0.4
    below: 1.6
  small-bandwidth:
    claim: >
      A small γ is harmless on the normal scale: in the Gaussian family the worst MSE stays below
      0.01 for γ from 0.05 to 1.
    source: challenge
    figure: figure-7
    where:
      {kernel: gaussian, scale: normal, start: [random, null], gamma: {to: 1}, epsilon: 0.05,
       tau: {from: -0.8, to: 0.8}}
    reduce: {tau: max, gamma: max}
    by: solver
    below: 0.01
  every-tau:
    claim: >
      With 5% of top-left outliers in Gaussian data, MMD on the normal scale at γ = 0.8 has a lower
      MSE than CML and the inverted τ at every τ from −0.9 to 0.9.
    source: challenge
    figure: map-gaussian
    kind: ratio
    where: {epsilon: 0.05}
    of: {kernel: gaussian, scale: normal, gamma: 0.8, solver: global}
    against: {method: [cml, itau]}
    by: tau
    below: 1
