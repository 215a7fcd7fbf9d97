# yaml-language-server: $schema=../scenario.schema.json
title: A trimmed correlation
aim: Does a trimmed correlation resist shifted rows as well as MMD does?
replicates: 100
share_draws: [epsilon, contamination]  # The same clean rows in every cell, for smooth curves.

data:
  family: gaussian
  tau: 0.5
  n: 500
  contamination: {function: "plugins/mine.py:spoil", params: {shift: [1, 3]}, label: Shifted}
  epsilon: [0, 0.025, 0.05]

estimators:
  - {method: [cml, mmd], interval: asymptotic}
  - {function: "plugins/mine.py:estimate", params: {trim: [0.05, 0.1]}, label: Trimmed}

figures:
  rmse: {x: epsilon, y: rmse, facet: shift, caption: The RMSE of τ against the share of shifted rows.}
  coverage:
    x: epsilon
    y: coverage
    facet: shift
    reference: {Nominal 95%: 0.95}
    caption: How often the 95% interval holds the true τ.

tables:
  rmse: {rows: [epsilon, shift], columns: estimator, value: rmse}

findings:
  robust:
    claim: With 5% of rows shifted by 3, the trimmed correlation has a lower MSE than CML.
    kind: ratio
    where: {epsilon: 0.05, shift: 3}
    of: {estimator: Trimmed}
    against: {method: cml}
    by: trim
    below: 1
