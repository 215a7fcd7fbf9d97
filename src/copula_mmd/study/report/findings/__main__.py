"""python -m copula_mmd.study.report.findings FINGERPRINT SCENARIO...: writes their tables."""

import sys
from dataclasses import asdict, fields
from pathlib import Path

import pandas as pd

from copula_mmd.display.pages import as_html, as_markdown
from copula_mmd.study.files import receipts
from copula_mmd.study.files.paths import FINDINGS, Paths
from copula_mmd.study.files.storage import atomic
from copula_mmd.study.report.findings import tables
from copula_mmd.study.report.findings.judge import Judgement, judge
from copula_mmd.study.report.rows import read_summary
from copula_mmd.study.spec.finding import Brief


def main(fingerprint: str, *scenarios: str) -> None:
    judgements, records, findings, measures = [], [], [], []
    for scenario in scenarios:
        files = Paths(scenario)
        brief = Brief.model_validate_json(Path(files.brief).read_bytes())
        summary = read_summary(Path(files.summary))
        own = []
        for name, finding in brief.findings.items():
            for row in judge(finding, summary, Path(files.estimates)):
                own.append(row)
                records.append({"scenario": brief.scenario, "finding": name, **asdict(row)})
        judgements += own
        findings += [tables.findings_section(brief, own)] if own else []
        measures.append(tables.measures_section(brief, summary))

    head = tables.findings_head(judgements)
    pages = {
        FINDINGS.markdown: as_markdown(head, findings),
        FINDINGS.html: as_html(head, findings),
        FINDINGS.measures: as_html(tables.MEASURES_HEAD, measures),
    }
    for path, text in pages.items():
        with atomic(path) as partial:
            partial.write_bytes(text.encode())
    columns = ["scenario", "finding", *(field.name for field in fields(Judgement))]
    with atomic(FINDINGS.parquet) as partial:
        pd.DataFrame(records, columns=columns).to_parquet(partial)
    receipts.issue(FINDINGS, fingerprint)


if __name__ == "__main__":
    main(*sys.argv[1:])
