"""python -m copula_mmd.study.findings FINGERPRINT SCENARIO...: writes the scenarios' tables."""

import sys
from dataclasses import asdict, fields
from pathlib import Path

import pandas as pd

from copula_mmd.study import receipts
from copula_mmd.study.figures.rows import read_summary
from copula_mmd.study.findings import tables
from copula_mmd.study.findings.judge import Judgement, judge
from copula_mmd.study.findings.pages import as_html, as_markdown
from copula_mmd.study.findings.spec import Brief
from copula_mmd.study.layout import FINDINGS, Layout
from copula_mmd.study.storage import atomic


def main(fingerprint: str, *scenarios: str) -> None:
    judgements, records, findings, measures = [], [], [], []
    for scenario in scenarios:
        files = Layout(scenario)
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
