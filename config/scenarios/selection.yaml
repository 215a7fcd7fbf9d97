aim: How often does the choice by MMD find the true family, beside the choice by AIC?
group: extended
replicates: 200

data:
  - family: [gaussian, student, clayton, gumbel, frank, joe]
    tau: 0.5
    n: 500
  - family: [gaussian, student, clayton, gumbel, frank, joe]
    tau: 0.5
    n: 500
    contamination: [top-left, uniform]
    epsilon: 0.05

estimators:
  - {family: auto, criterion: [aic, mmd]}

figures:
  correct:
    x: family
    y: correct
    facet: contamination
    caption: The share of data sets whose true family and rotation are chosen, clean and with 5% of outliers.
  rmse:
    x: family
    y: rmse
    facet: contamination
    log: y
    caption: The RMSE in τ of the chosen fit, whether or not its family is the true one.

findings:
  clean:
    claim: On clean data, MMD finds the true family at least 90% as often as AIC.
    kind: ratio
    y: correct
    where: {contamination: none}
    of: {criterion: mmd}
    against: {criterion: aic}
    by: family
    above: 0.9
  mostly:
    claim: On average over the families, the true one is chosen at least 70% of the time.
    y: correct
    reduce: {family: mean}
    by: [contamination, criterion]
    above: 0.7
