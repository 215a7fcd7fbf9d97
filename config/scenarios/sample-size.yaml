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
    caption: Figure 4. The MSE against the sample size, a panel for each share of outliers.
  figure-4-bias:
    x: n
    y: bias
    facet: epsilon
    log: x
    reference: 0
    caption: The bias behind Figure 4.
  figure-4-rmse:
    x: n
    y: rmse
    facet: epsilon
    log: [x, y]
    caption: Figure 4 as RMSE, in the units of τ.

findings:
  clean:
    claim: On clean Gaussian data, CML is more efficient than MMD from n = 500 on.
    source: paper
    kind: ratio
    where: {epsilon: 0, n: {from: 500}}
    of: {method: mmd}
    against: {method: cml}
    by: scale
    above: 1
  top-left:
    claim: Under top-left outliers, MMD beats CML and the inverted τ at every n.
    source: paper
    kind: ratio
    where: {epsilon: [0.05, 0.1]}
    of: {method: mmd}
    against: {method: [cml, itau]}
    by: scale
    below: 1
  floor:
    claim: Under outliers, MMD's RMSE still falls at least as fast as n to the power −0.4 from n = 1000 on.
    source: challenge
    figure: figure-4-rmse
    kind: slope
    x: n
    y: rmse
    where: {method: mmd, epsilon: [0.05, 0.1], n: {from: 1000}}
    by: [scale, epsilon]
    below: -0.4
