title: Two tests of fit
order: 185
aim: Is the MMD test of a Gaussian copula as powerful as a Cramér-von Mises test?
group: extended
replicates: 400

data: {family: [gaussian, gumbel, frank, student], tau: 0.5, n: 300}

estimators:
  - {function: "plugins/cramer_von_mises.py:p_value", family: gaussian, label: Cramér-von Mises}
  - {method: mmd, family: gaussian, gamma: [0.8, 1.5, 2.5, 4], measure: goodness-of-fit, resamples: 99}

figures:
  rejections:
    kind: points
    x: family
    y: rejected
    color: estimator
    reference: {Level: 0.05}
    labels: {x: True copula}
    caption: >
      How often each test rejects the Gaussian family at 5%, from 99 bootstrap samples. That is the
      size for Gaussian data, and the power for the others. The default bandwidth is γ = 0.8.

tables:
  rejections: {rows: family, columns: estimator, value: rejected}

findings:
  size:
    claim: Every test rejects a true Gaussian copula between 2% and 8% of the time.
    y: rejected
    where: {family: gaussian}
    by: estimator
    above: 0.02
    below: 0.08
  default-bandwidth:
    claim: At its default γ = 0.8, the MMD test is as powerful as the Cramér-von Mises test.
    source: challenge
    kind: difference
    y: rejected
    where: {family: [gumbel, frank, student]}
    of: {gamma: 0.8}
    against: {method: function}
    by: family
    above: 0
  wide-bandwidth:
    claim: At γ = 2.5, the MMD test is more powerful than the Cramér-von Mises test.
    kind: difference
    y: rejected
    where: {family: [gumbel, frank, student]}
    of: {gamma: 2.5}
    against: {method: function}
    by: family
    above: 0
