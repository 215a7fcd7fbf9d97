"""python -m copula_mmd.study.findings FOLDER BRIEF...: writes the scenarios' tables."""

import sys
from dataclasses import asdict, fields
from pathlib import Path

import pandas as pd

from copula_mmd.study.figures.rows import read_summary
from copula_mmd.study.findings import tables
from copula_mmd.study.findings.judge import Judgement, judge
from copula_mmd.study.findings.pages import as_html, as_markdown
from copula_mmd.study.findings.spec import Brief
from copula_mmd.study.layout import Layout
from copula_mmd.study.storage import atomic


def main(folder: str, *briefs: str) -> None:
    judgements, records, findings, measures = [], [], [], []
    for path in briefs:
        brief = Brief.model_validate_json(Path(path).read_bytes())
        files = Layout(brief.scenario)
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
        "findings.md": as_markdown(head, findings),
        "findings.html": as_html(head, findings),
        "summary.html": as_html(tables.MEASURES_HEAD, measures),
    }
    for name, text in pages.items():
        with atomic(Path(folder, name)) as partial:
            partial.write_bytes(text.encode())
    columns = ["scenario", "finding", *(field.name for field in fields(Judgement))]
    with atomic(Path(folder, "findings.parquet")) as partial:
        pd.DataFrame(records, columns=columns).to_parquet(partial)


if __name__ == "__main__":
    main(*sys.argv[1:])
