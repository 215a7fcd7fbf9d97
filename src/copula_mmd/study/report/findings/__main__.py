"""python -m copula_mmd.study.report.findings SCENARIO...: writes their tables."""

import sys
from dataclasses import astuple, fields
from pathlib import Path

import pandas as pd

from copula_mmd.study import startup
from copula_mmd.study.files.paths import FINDINGS, Paths
from copula_mmd.study.files.storage import atomic
from copula_mmd.study.report.findings.claims import Chapter, Claim, sections
from copula_mmd.study.report.findings.judge import Judgement, judge
from copula_mmd.study.report.findings.measures import MEASURES_HEAD, measures_section
from copula_mmd.study.report.findings.pages import as_html, as_markdown
from copula_mmd.study.report.rows import read_summary
from copula_mmd.study.spec.scenario import Brief


def main(*scenarios: str) -> None:
    chapters, measures = [], [MEASURES_HEAD]
    for scenario in scenarios:
        files = Paths(scenario)
        brief = Brief.model_validate_json(Path(files.brief).read_bytes())
        summary = read_summary(Path(files.summary))
        claims = [
            Claim(name, finding, list(judge(finding, summary, Path(files.estimates))))
            for name, finding in brief.findings.items()
        ]
        chapters.append(Chapter(brief, claims))
        measures.append(measures_section(brief, summary))

    findings = list(sections(chapters))
    pages = {
        FINDINGS.markdown: as_markdown(findings),
        FINDINGS.html: as_html(findings),
        FINDINGS.claims: as_html(findings, has_pictures=False),
        FINDINGS.measures: as_html(measures),
    }
    for path, text in pages.items():
        with atomic(path) as partial:
            partial.write_bytes(text.encode())
    records = [
        (brief.scenario, claim.name, *astuple(row), claim.finding.source)
        for brief, claims in chapters
        for claim in claims
        for row in claim.judgements
    ]
    columns = ["scenario", "finding", *(field.name for field in fields(Judgement)), "source"]
    with atomic(FINDINGS.parquet) as partial:
        pd.DataFrame(records, columns=columns).to_parquet(partial)


if __name__ == "__main__":
    startup.settle_imports()
    main(*sys.argv[1:])
