# yaml-language-server: $schema=../scenario.schema.json
title: Turbulent days
aim: Is a Gaussian fit biased when the data have turbulent days?
replicates: 100
share_draws: turbulence

data:
  function: "plugins/truth.py:draw"
  params: {turbulence: [1, 2, 4]}
  label: Turbulent normal
  tau: 0.5
  n: 500

estimators:
  - {method: [cml, itau, mmd], family: gaussian}

figures:
  bias: {x: turbulence, y: bias, reference: 0, caption: The bias in τ of a Gaussian fit.}
