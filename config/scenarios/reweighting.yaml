aim: Does reweighting keep MMD's robustness at nearly the efficiency of CML?
replicates: 200

data:
  - family: [gaussian, clayton, gumbel, frank]
    tau: 0.5
    n: 1000
    contamination: top-left
    epsilon: [0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3]
  - family: [gaussian, clayton, gumbel, frank]
    tau: 0.5
    n: 1000
    contamination: [bottom-left, uniform, diagonal, "gaussian:0.2", "gaussian:-0.8",
                    "gaussian:0.8", "clayton:0.5", "frank:-0.8", "student:0.5:3"]
    epsilon: 0.05

estimators:
  - {method: [cml, mmd]}
  - {method: reweighted, interval: asymptotic, where: {epsilon: [0, 0.05]}}
  - {method: reweighted, where: {epsilon: {from: 0.1}}}

figures:
  kinds:
    x: contamination
    y: mse
    where: {epsilon: 0.05}
    facet: family
    log: y
    caption: The MSE under 5% of each of the ten kinds of outlier.
  breakdown:
    x: epsilon
    y: rmse
    where: {contamination: top-left}
    facet: family
    log: y
    caption: The breakdown plot. The RMSE as the share of top-left outliers grows to 30%.

findings:
  clean:
    claim: On clean data, reweighting has at most 1.2 times the MSE of CML.
    kind: ratio
    where: {epsilon: 0}
    of: {method: reweighted}
    against: {method: cml}
    by: family
    below: 1.2
  top-left:
    claim: With up to 10% of top-left outliers, it has at most twice the MSE of CML on clean data.
    kind: ratio
    where: {contamination: top-left}
    of: {method: reweighted, epsilon: [0.05, 0.1]}
    against: {method: cml, epsilon: 0}
    by: family
    below: 2
  every-kind:
    claim: Under 5% of any of the ten kinds of outlier, it has at most 1.25 times the MSE of MMD.
    kind: ratio
    where: {epsilon: 0.05}
    of: {method: reweighted}
    against: {method: mmd}
    by: family
    below: 1.25
  clean-coverage:
    claim: On clean data, its 95% interval covers between 93% and 97%.
    y: coverage
    where: {method: reweighted, epsilon: 0}
    by: family
    above: 0.93
    below: 0.97
  coverage:
    claim: With 5% of top-left outliers, its 95% interval covers at least 90%.
    y: coverage
    where: {method: reweighted, contamination: top-left, epsilon: 0.05}
    by: family
    above: 0.9
