aim: Does reweighting meet its targets at other τ and n, and with outliers in the other corners?
group: extended
replicates: 200

data:
  - &kinds
    family: [gaussian, clayton, gumbel, frank]
    tau: 0.3
    n: 500
    contamination: [top-left, top-right, bottom-left, bottom-right, uniform, diagonal,
                    "gaussian:0.2", "gaussian:-0.8", "gaussian:0.8", "clayton:0.5",
                    "frank:-0.8", "student:0.5:3"]
    epsilon: 0.05
  - {<<: *kinds, tau: 0.2, n: 5000}
  - {<<: *kinds, tau: 0.8, n: [200, 3000]}
  - {<<: *kinds, family: [gaussian, frank], tau: -0.6, n: 1500}
  - {<<: *kinds, family: [clayton, gumbel], rotation: 90, tau: -0.6, n: 1500}
  - &corner {<<: *kinds, contamination: top-left, epsilon: [0, 0.1]}
  - {<<: *corner, tau: 0.2, n: 5000}
  - {<<: *corner, tau: 0.8, n: [200, 3000]}
  - {<<: *corner, family: [gaussian, frank], tau: -0.6, n: 1500}
  - {<<: *corner, family: [clayton, gumbel], rotation: 90, tau: -0.6, n: 1500}

estimators:
  - {method: cml, where: {epsilon: 0}}
  - {method: mmd}
  - {method: reweighted}
  - {method: reweighted, interval: asymptotic, where: {contamination: top-left, epsilon: [0, 0.05], n: [200, 500, 1500]}}

figures:
  kinds:
    x: contamination
    y: mse_ratio
    where: {epsilon: 0.05, method: reweighted, interval: null}
    reduce: {family: max}
    facet: [tau, n]
    log: y
    reference: 1
    caption: >
      The MSE of reweighting over that of MMD in the least favourable of four families, under 5% of
      each kind of outlier, at settings that played no part in its tuning.

findings:
  clean:
    claim: On clean data, reweighting has at most 1.2 times the MSE of CML.
    kind: ratio
    where: {epsilon: 0}
    of: {method: reweighted, interval: null}
    against: {method: cml}
    by: [tau, n]
    below: 1.2
  top-left:
    claim: With up to 10% of top-left outliers, it has at most twice the MSE of CML on clean data.
    kind: ratio
    where: {contamination: top-left}
    of: {method: reweighted, interval: null, epsilon: [0.05, 0.1]}
    against: {method: cml, epsilon: 0}
    by: [tau, n]
    below: 2
  every-kind:
    claim: Under 5% of any kind of outlier, it has at most 1.25 times the MSE of MMD.
    kind: ratio
    where: {epsilon: 0.05}
    of: {method: reweighted, interval: null}
    against: {method: mmd}
    by: [tau, n]
    below: 1.25
  clean-coverage:
    claim: On clean data, its 95% interval covers between 93% and 97%.
    y: coverage
    where: {interval: asymptotic, epsilon: 0}
    by: [tau, n]
    above: 0.93
    below: 0.97
  coverage:
    claim: With 5% of top-left outliers, its 95% interval covers at least 90%.
    y: coverage
    where: {interval: asymptotic, epsilon: 0.05}
    by: [tau, n]
    above: 0.9
