title: The paper's stochastic descent
order: 110
aim: Does this study's noiseless descent stand in fairly for the paper's stochastic one?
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
    reference: {True τ: 0.5}
    caption: >
      The estimates of the three solvers on the same data, by MMD on the normal scale. Both descents
      begin at the same random point, and at a small γ both stop short of the minimum.

findings:
  stand-in:
    claim: The noiseless descent's MSE is within 25% of that of the paper's stochastic descent.
    figure: estimates
    kind: ratio
    of: {solver: descent}
    against: {solver: sgd}
    by: gamma
    above: 0.8
    below: 1.25
  reaches-minimum:
    claim: >
      The paper's stochastic descent reaches the minimum: from a random start, its MSE is within 25%
      of the true minimiser's.
    source: challenge
    figure: estimates
    kind: ratio
    of: {solver: sgd}
    against: {solver: global}
    by: gamma
    above: 0.8
    below: 1.25
