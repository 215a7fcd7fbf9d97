title: The goodness-of-fit test
order: 160
aim: Does the goodness-of-fit test keep its 5% size, and how often does it reject a wrong family?
group: extended
replicates: 400

data:
  - {family: [gaussian, clayton, gumbel], tau: 0.5, n: [100, 300]}
  - {family: [gaussian, clayton, gumbel], tau: 0.5, n: 300, levels: 10}

estimators:
  - method: mmd
    family: [gaussian, clayton, gumbel]
    measure: goodness-of-fit
    resamples: 99
    where: {levels: null}
  - {method: mmd, measure: goodness-of-fit, resamples: 99, where: {levels: 10}}

figures:
  rejections:
    kind: points
    x: n
    y: rejected
    color: fitted_family
    facet: [levels, family]
    reference: 0.05
    caption: >
      The share of data sets in which the test rejects at 5%, a panel for each true family. This is
      the size where the fitted family is the true one, and the power elsewhere.

findings:
  size-gaussian:
    claim: The test rejects a true Gaussian copula between 2.5% and 7.5% of the time.
    y: rejected
    where: {family: gaussian, fitted_family: gaussian}
    by: [n, levels]
    above: 0.025
    below: 0.075
  size-clayton:
    claim: The test rejects a true Clayton copula between 2.5% and 7.5% of the time.
    y: rejected
    where: {family: clayton, fitted_family: clayton}
    by: [n, levels]
    above: 0.025
    below: 0.075
  size-gumbel:
    claim: The test rejects a true Gumbel copula between 2.5% and 7.5% of the time.
    y: rejected
    where: {family: gumbel, fitted_family: gumbel}
    by: [n, levels]
    above: 0.025
    below: 0.075
  power:
    claim: At n = 300 it rejects the Gaussian family for data from another at least 80% of the time.
    y: rejected
    where: {family: [clayton, gumbel], fitted_family: gaussian, n: 300}
    by: family
    above: 0.8
