"""What the `fit` command prints: the data, candidates, estimates, suspects and test."""

from dataclasses import replace

import numpy as np

from copula_mmd.api import choice
from copula_mmd.cli import estimate_tables
from copula_mmd.cli.comparison import Comparison
from copula_mmd.display.report import Report
from copula_mmd.fits import summaries
from copula_mmd.fits.goodness import tests_every_row

SHOWN_SUSPECTS = 10


def as_text(comparison: Comparison) -> str:
    fit, worst = comparison.fit, suspects(comparison, SHOWN_SUSPECTS)
    read = [f"Read {summaries.data_name(fit.result.description)}.", *comparison.reading.notes]
    reports = [
        Report(" ".join(read), notes=[f"Warning: {text}" for text in fit.warnings]),
        candidates(comparison),
        *estimate_tables.for_the_screen(comparison),
        replace(worst, notes=[*screening_notes(comparison), *worst.notes]),
        goodness(comparison),
    ]
    return "\n\n".join(report.text() for report in reports if report)


def candidates(comparison: Comparison) -> Report | None:
    """Return the ranking of the families, below the vine or nonparametric copula that beat them."""
    chosen, fit, d = comparison.choice, comparison.fit, len(comparison.fit.columns)
    if chosen is None:
        return None
    report = chosen.selection.report()
    rows, notes = list(report.rows), list(report.notes)
    if d > choice.MOST_COLUMNS_FOR_ALL:
        notes.append(f"The other families lost a trial on {choice.TRIAL_COLUMNS} of the columns.")
    if fit is not chosen.single:
        rows.insert(1, [fit.family, f"{np.mean(fit.result.taus):z.3f}", "", "", "", "wins"])
        notes.append(
            f"The {fit.family} copula has no such score: it beat the best family directly."
        )
    if trial := chosen.vuong:
        vine = f"A vine cut after tree {trial.trees}" if trial.trees < d - 1 else "A vine"
        outcome = "beats" if trial.prefers_vine else "does not clearly beat"
        notes.append(
            f"{vine} {outcome} {chosen.single.result.model.name}: the gain in log-likelihood is "
            f"{trial.gain:.3f} a row, with standard error {trial.error:.3f}."
        )
    return replace(report, rows=rows, notes=notes)


def screening_notes(comparison: Comparison) -> list[str]:
    where = comparison.reading.where
    return summaries.screening_notes(comparison.fit.result, "--set-aside {}", where)


def suspects(comparison: Comparison, most: int) -> Report:
    """Return the worst rows, by their lines in the file and with their values as written."""
    fit, reading = comparison.fit, comparison.reading
    title = f"Suspect rows: {len(fit.suspects):,} of {fit.n:,}"
    if not len(fit.suspects):
        return Report(title)
    is_wide = len(fit.columns) > 2
    rows = [[reading.place, "score", *(["stands out in"] if is_wide else map(str, fit.columns))]]
    for line, label, score, pair in comparison.suspects(most):
        is_missing, written = reading.values.loc[line].isna(), reading.written.loc[line]
        cells = ["missing" if is_missing.iloc[j] else str(written.iloc[j]) for j in pair]
        if is_wide:
            named = (f"{fit.columns[j]} = {cell}" for j, cell in zip(pair, cells, strict=True))
            cells = [", ".join(named)]
        place = f"{line} ({label:.30})" if label and label != str(line) else str(line)
        rows.append([place, f"{score:.1f}", *cells])
    notes = ["A higher score is more certain."]
    if len(fit.suspects) > most:
        notes.append(f"These are the worst {most:,}. --scores and --json list every suspect.")
    return Report(title, rows, notes)


def goodness(comparison: Comparison) -> Report | None:
    fit, test = comparison.tested, comparison.goodness
    if test is None:
        return None
    rows = "the rows, outliers included," if tests_every_row(fit.result) else "the rows kept"
    in_place = "" if fit is comparison.fit else f" of {fit.family}, since only a family has a test"
    text = (
        f"Goodness of fit{in_place}, by {test.method}: p = {test.p_value:.3g} from "
        f"{test.resamples:,} resamples, with Monte Carlo error {test.p_value_mcse:.1g}. "
        f"A small p says that {rows} are not from this family."
    )
    if fit.serial_dependence:
        text += f" As they are a series, the test took {test.n:,} of them, evenly spaced."
    return Report(text)
