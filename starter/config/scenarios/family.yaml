# yaml-language-server: $schema=../scenario.schema.json
title: A new family
aim: How well is a new family fitted, and what is lost by fitting Frank's in its place?
replicates: 50

data:
  family: "plugins/fgm.py:FGM"
  tau: 0.15
  n: [200, 500]

estimators:
  - {method: [cml, mmd]}
  - {method: cml, family: frank}

figures:
  rmse: {x: n, y: rmse, caption: The RMSE of τ against the sample size.}
