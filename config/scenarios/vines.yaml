title: Vines
order: 200
aim: Is the default vine as near the truth as pyvinecopulib's is on the clean rows alone?
group: extended
replicates: 30  # Each takes half a minute.
share_draws: [contamination, epsilon]

data:
  function: "plugins/vines.py:draw"
  logpdf: "plugins/vines.py:logpdf"
  label: Five-column vine
  tau:  # Exact in the first tree, and else from 2¹⁸ quasi-random draws.
    - [1, 0.5, 0.516, 0.437, -0.246]
    - [0.5, 1, 0.6, 0.517, -0.271]
    - [0.516, 0.6, 1, 0.5, -0.4]
    - [0.437, 0.517, 0.5, 1, -0.149]
    - [-0.246, -0.271, -0.4, -0.149, 1]
  n: 1000
  contamination:
    - none
    - {kind: top-left, label: whole-row}
    - {kind: cluster, params: {spread: 0.3}, label: second-group}
    - {kind: any-cell, label: single-cell}
  epsilon: 0.05

estimators:
  - {method: reweighted, set_aside: [errors, groups], family: vine, measure: [divergence, false-alarms]}
  - {method: [mmd, cml], family: vine, measure: divergence}
  - {function: "plugins/vines.py:pyvinecopulib", label: pyvinecopulib, measure: divergence}
  # The three kinds leave the same 950 clean rows, so one fit serves them all.
  - function: "plugins/vines.py:pyvinecopulib"
    method: oracle
    label: pyvinecopulib on the clean rows
    measure: divergence
    where: {contamination: whole-row}

figures:
  divergence:
    kind: points
    x: contamination
    y: divergence
    caption: >
      The Kullback-Leibler divergence of each fitted vine from the true one, with 5% of outliers.
      The clean rows are the same for all three kinds, so their fit is shown once.

tables:
  divergence:
    rows: estimator
    columns: contamination
    value: divergence
    caption: The Kullback-Leibler divergence from a five-column vine, with 5% of outliers.

findings:
  clean:
    claim: On clean data, the default vine's divergence is at most 1.25 times pyvinecopulib's.
    kind: ratio
    y: divergence
    where: {contamination: none}
    of: {set_aside: errors}
    against: {method: function}
    below: 1.25
  outliers:
    claim: With 5% of outliers and groups set aside, a vine's divergence is at most 1.25 times that of pyvinecopulib on the clean rows.
    kind: ratio
    y: divergence
    of: {set_aside: groups, epsilon: 0.05}
    against: {method: oracle, contamination: whole-row}
    by: contamination
    below: 1.25
  set-aside:
    claim: The default vine sets aside at most 2% of the clean rows.
    y: false_alarms
    where: {set_aside: errors}
    by: contamination
    below: 0.02
