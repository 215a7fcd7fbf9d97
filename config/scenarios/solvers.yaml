title: The paper's stochastic descent
order: 110
aim: Does the noiseless descent stand in fairly for the paper's stochastic one?
replicates: 40

data:
  family: gaussian
  tau: 0.5
  n: 500
  contamination: top-left
  epsilon: 0.05

estimators:
  - {method: mmd, gamma: [0.1, 0.3, 0.8], solver: [global, descent, sgd], start: random}

figures:
  estimates:
    kind: box
    x: gamma
    y: tau_hat
    color: solver
    reference: 0.5
    caption: >
      The estimates of the three solvers on the same data, by MMD on the normal scale. Both descents
      begin at the same random point, and at a small γ both stop short of the minimum.

findings:
  stand-in:
    claim: The MSE of descent is within 25% of that of the stochastic descent.
    kind: ratio
    of: {solver: descent}
    against: {solver: sgd}
    by: gamma
    above: 0.8
    below: 1.25
  reaches-minimum:
    claim: The MSE of the stochastic descent is within 25% of that of the true minimiser.
    source: challenge
    kind: ratio
    of: {solver: sgd}
    against: {solver: global}
    by: gamma
    above: 0.8
    below: 1.25
