title: Right and wrong margins
order: 220
aim: What do ranks cost where the margins are known, and what do they save where those are wrong?
group: extended
replicates: 500
share_draws: [epsilon]

data:
  - family: [gaussian, clayton]
    tau: 0.5
    n: 200
    margins: [norm, "t:3", "lognorm:0.5"]
    contamination: top-left
    epsilon: [0, 0.05]
  - {family: frank, tau: 0.5, n: 25, d: [2, 5, 25, 100]}

estimators:
  - {method: cml, label: CML on ranks}
  - {method: cml, margins: known, label: Full MLE}
  - {method: mmd, label: MMD on ranks, where: {n: 200}}
  - {method: mmd, margins: known, label: MMD with known margins, where: {n: 200}}
  - {method: cml, margins: norm, label: IFM with normal margins, where: {n: 200}}
  - {method: mmd, margins: norm, label: MMD with normal margins, where: {n: 200}}
  - {method: cml, margins: norm, label: IFM with the right law, where: {margins: norm}}
  - {method: cml, margins: "t:3", label: IFM with the right law, where: {margins: "t:3"}}
  - {method: cml, margins: lognorm, label: IFM with the right law, where: {margins: "lognorm:0.5"}}

figures:
  rmse:
    kind: points
    x: margins
    y: rmse
    where: {n: 200}
    facet: [epsilon, family]
    log: y
    labels: {x: True margins}
    caption: >
      The RMSE of τ under each true law of the margins, on clean data and with 5% of top-left
      outliers. Normal margins are right for the first law, and wrong for the other two.
  columns:
    x: d
    y: rmse
    where: {n: 25, estimand: theta}
    log: [x, y]
    caption: The RMSE of Frank's θ from 25 rows, as the columns grow to outnumber them.

tables:
  rmse: {rows: [family, epsilon, margins], columns: estimator, value: rmse, where: {n: 200}}

findings:
  known-margins:
    claim: >
      For the Gaussian copula at τ = 0.5, theory gives the full MLE of ρ two thirds of the variance
      that ranks give. The ratio of MSEs is between 0.55 and 0.8.
    kind: ratio
    where: {estimand: theta, family: gaussian, epsilon: 0, margins: norm}
    of: {estimator: Full MLE}
    against: {estimator: CML on ranks}
    above: 0.55
    below: 0.8
  wrong-margins:
    claim: On clean data whose margins are not normal, IFM with normal margins loses to ranks.
    kind: ratio
    where: {epsilon: 0, margins: ["t:3", "lognorm:0.5"]}
    of: {estimator: IFM with normal margins}
    against: {estimator: CML on ranks}
    by: [family, margins]
    above: 1
  outliers:
    claim: With 5% of top-left outliers, MMD on ranks beats every likelihood, even the full MLE.
    kind: ratio
    where: {epsilon: 0.05}
    of: {estimator: MMD on ranks}
    against: {method: cml}
    by: family
    below: 1
  many-columns:
    claim: With 25 rows and 100 columns, known margins cut the MSE of Frank's θ by over half.
    figure: columns
    kind: ratio
    where: {estimand: theta, d: 100}
    of: {estimator: Full MLE}
    against: {estimator: CML on ranks}
    below: 0.5
