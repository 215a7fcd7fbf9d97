title: Goodness of fit
order: 160
aim: Does the MMD test of fit keep its 5% size, and how often does it reject a wrong family?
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
    reference: {Nominal 5%: 0.05}
    labels: {family: {gaussian: Gaussian data, clayton: Clayton data, gumbel: Gumbel data}}
    caption: >
      How often the MMD test of fit rejects the fitted family at 5%. This is the test's size where the
      fitted family is the true one, and its power elsewhere. Tied data are fitted only by their own.

findings:
  size-gaussian:
    claim: >
      At the 5% level, the MMD test of fit rejects a true Gaussian copula 2.5% to 7.5% of the time,
      with or without ties.
    y: rejected
    where: {family: gaussian, fitted_family: gaussian}
    by: [n, levels]
    above: 0.025
    below: 0.075
  size-clayton:
    claim: >
      At the 5% level, the MMD test of fit rejects a true Clayton copula 2.5% to 7.5% of the time,
      with or without ties.
    y: rejected
    where: {family: clayton, fitted_family: clayton}
    by: [n, levels]
    above: 0.025
    below: 0.075
  size-gumbel:
    claim: >
      At the 5% level, the MMD test of fit rejects a true Gumbel copula 2.5% to 7.5% of the time,
      with or without ties.
    y: rejected
    where: {family: gumbel, fitted_family: gumbel}
    by: [n, levels]
    above: 0.025
    below: 0.075
  power:
    claim: >
      With 300 rows of Clayton or Gumbel data, the MMD test of fit rejects the Gaussian family at
      least 80% of the time.
    y: rejected
    where: {family: [clayton, gumbel], fitted_family: gaussian, n: 300}
    by: family
    above: 0.8
