title: The size of the sample
order: 30
aim: How does the error fall as the sample grows, with and without outliers?
group: paper
replicates: 200

data:
  family: gaussian
  tau: 0.5
  n: [50, 100, 200, 500, 700, 1000, 2000, 3000, 5000, 7000, 10000]
  contamination: top-left
  epsilon: [0, 0.05, 0.1]

estimators:
  - {method: [cml, itau]}
  - {method: mmd, scale: [uniform, normal]}

figures:
  figure-4:
    x: n
    y: mse
    facet: epsilon
    log: [x, y]
    caption: >
      Figure 4. The MSE of τ against the sample size, with a panel for each share of top-left
      outliers. Outliers leave a bias, so the curves level off.
  figure-4-bias:
    x: n
    y: bias
    facet: epsilon
    log: x
    reference: 0
    caption: The bias in τ behind Figure 4, against the sample size.
  figure-4-rmse:
    x: n
    y: rmse
    facet: epsilon
    log: [x, y]
    caption: Figure 4 as RMSE, in the units of τ.

findings:
  clean:
    claim: On clean Gaussian data, CML has a lower MSE than MMD for every n from 500 to 10,000.
    source: paper
    kind: ratio
    where: {epsilon: 0, n: {from: 500}}
    of: {method: mmd}
    against: {method: cml}
    by: scale
    above: 1
  top-left:
    claim: >
      With 5% or 10% of top-left outliers in Gaussian data at τ = 0.5, MMD has a lower MSE than CML
      and the inverted τ for every n from 50 to 10,000.
    source: paper
    kind: ratio
    where: {epsilon: [0.05, 0.1]}
    of: {method: mmd}
    against: {method: [cml, itau]}
    by: scale
    below: 1
  floor:
    claim: >
      Under top-left outliers, MMD's error keeps shrinking: from n = 1000 on, its RMSE falls at
      least as fast as n to the power −0.4.
    source: challenge
    figure: figure-4
    kind: slope
    x: n
    y: rmse
    where: {method: mmd, epsilon: [0.05, 0.1], n: {from: 1000}}
    by: [scale, epsilon]
    below: -0.4
