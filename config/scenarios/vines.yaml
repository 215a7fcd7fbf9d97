title: Vines
order: 200
aim: Is a reweighted vine, cm.fit's default, as near the truth as pyvinecopulib's, clean and with outliers?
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
    width: 7 in
    caption: >
      The Kullback–Leibler divergence of each fitted vine from the true one, on clean data and with 5%
      of outliers. The three kinds leave the same clean rows, so their fit is shown once.

tables:
  divergence:
    rows: estimator
    columns: contamination
    value: divergence
    caption: The Kullback-Leibler divergence from a five-column vine, with 5% of outliers.

findings:
  clean:
    claim: On clean data, the reweighted vine is at least as near the truth as pyvinecopulib's.
    source: challenge
    kind: ratio
    y: divergence
    where: {contamination: none}
    of: {set_aside: errors}
    against: {method: function}
    below: 1
  outliers:
    claim: >
      With 5% of outliers in whole rows, a second group or single cells, the reweighted vine is nearer
      the truth than pyvinecopulib's.
    kind: ratio
    y: divergence
    where: {epsilon: 0.05}
    of: {method: reweighted}
    against: {method: function}
    by: [contamination, set_aside]
    below: 1
