title: Choosing the family
order: 190
aim: Does the choice by reweighting find the true family as often as the oracle, AIC on the clean rows?
group: extended
replicates: 200

data:
  - &base
    family: [gaussian, student, clayton, gumbel, frank]
    tau: 0.5
    n: 1000
    contamination: [none, top-left]
    epsilon: 0.05
  # A choice is slow, so each other clustered kind meets one family.
  - {<<: *base, family: gaussian, contamination: [bottom-left, both-signs]}
  - {<<: *base, family: student, contamination: [any-cell, "cluster:near"]}
  - {<<: *base, family: clayton, contamination: [code, "cluster:wide"]}
  - {<<: *base, family: gumbel, contamination: [one-column, "cluster:tight"]}
  - {<<: *base, family: frank, contamination: "cluster:aside"}

estimators:
  - {method: [oracle, reweighted], family: auto}
  - {method: reweighted, set_aside: groups, family: auto, where: {contamination: &kept [bottom-left, "cluster:near", "cluster:wide", "cluster:aside"]}}
  - {method: mmd, family: auto, where: {contamination: [none, top-left]}}
  - {method: cml, family: auto, where: {contamination: top-left}}  # On clean data, this is the oracle.

figures:
  correct:
    x: family
    y: correct
    where: {contamination: [none, top-left]}
    facet: contamination
    labels: {x: True family}
    caption: How often the true family and rotation are chosen, clean and with 5% of top-left outliers.
  kinds:
    x: contamination
    y: correct
    where: {method: [oracle, reweighted]}
    reduce: {family: mean}
    caption: >
      How often the true family is chosen under 5% of each clustered kind of outlier: a mean over five
      families for clean data and the top-left corner, and one family for each other kind.
  rmse:
    x: family
    y: rmse
    where: {contamination: [none, top-left]}
    facet: contamination
    log: y
    labels: {x: True family}
    caption: The RMSE of τ of the chosen fit, whether or not its family is the true one.

findings:
  default:
    claim: >
      On clean data and under 5% of plain errors, the choice by reweighting finds the true family at
      most 5 points less often than AIC on the clean rows.
    figure: kinds
    kind: difference
    y: correct
    where: {contamination: [none, top-left, both-signs, any-cell, code, one-column, "cluster:tight"]}
    of: {set_aside: errors}
    against: {method: oracle}
    reduce: {family: mean}
    by: contamination
    above: -0.05
  groups:
    claim: >
      Under 5% of a cluster that is no plain error, the choice by reweighting with groups set aside
      finds the true family at most 5 points less often than AIC on the clean rows.
    figure: kinds
    kind: difference
    y: correct
    where: {contamination: *kept}
    of: {set_aside: groups}
    against: {method: oracle}
    reduce: {family: mean}
    by: contamination
    above: -0.05
  mmd:
    claim: >
      On clean data and under 5% of top-left outliers, the choice by MMD finds the true family at
      most 5 points less often than AIC on the clean rows.
    source: challenge
    kind: difference
    y: correct
    of: {method: mmd}
    against: {method: oracle}
    reduce: {family: mean}
    by: contamination
    above: -0.05
