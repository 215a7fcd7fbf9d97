"""The targets `publish` and `verify`, and --report."""

import re

import pandas as pd

SCENARIO = """\
group: extended
replicates: 4
data: {family: gaussian, tau: 0.5, n: [20, 30]}
estimators: [{method: itau}]
figures:
  error: {x: n, y: rmse, caption: "{{ 6 * 7 }} <b> *is* text"}
tables:
  error: {rows: n, value: rmse}
findings:
  small: {claim: The error is small., below: 1}
"""


def test_publish_verify_and_report(fresh):
    root = fresh.root
    fresh.write("config/scenarios/small.yaml", SCENARIO)

    def snakemake(*arguments, fails=False):
        fresh.run(*arguments, fails=fails)
        return fresh.output

    refusal = snakemake("publish", "--config", "replicates=2", fails=True)
    assert "publish refuses replicates=2" in refusal
    assert "Traceback" not in refusal
    assert not (root / "results").exists()

    published = root / "results/published"
    for folder in (published / "figures", root / "results/figures"):
        folder.mkdir(parents=True)
        (folder / "small.renamed.png").touch()

    snakemake("publish")
    assert {path.name for path in (published / "figures").iterdir()} == {
        "small.error.png",
        "small.error.pdf",
    }
    assert (published / "figures/small.error.pdf").read_bytes().startswith(b"%PDF")
    for name in ("small.md", "small.tex"):
        assert "20, 30" in (published / "descriptions" / name).read_text(encoding="utf-8")
    assert "The error is small." in (published / "findings.md").read_text(encoding="utf-8")
    assert 'data-scenario="small"' in (published / "explorer.html").read_text(encoding="utf-8")
    assert {x.suffix for x in published.glob("tables/small.error.*")} == {".tex", ".csv", ".md"}
    assert 'src="data:image/' in (published / "findings.html").read_text(encoding="utf-8")
    for page in (published / "findings.md", root / "results/tables/findings.md"):
        (link,) = re.findall(r'[("]([^("]+\.png)', page.read_text(encoding="utf-8"))
        assert (page.parent / link).is_file()
    output = snakemake("verify")
    assert "Verified: all 4 published rows" in output
    fits = len(pd.read_parquet(root / "results/small/estimates.parquet"))
    assert f"made 0 fits, and found {fits} in results/fits/.\nTo make them all anew" in output

    (root / "config/scenarios/small.yaml").write_text(f"{SCENARIO}aim: Is it new?")
    snakemake("results/small/description.md")
    assert "Is it new?" in (root / "results/small/description.md").read_text(encoding="utf-8")

    assert "WARNING" not in snakemake("extended", "--report", "report.html")
    report = (root / "report.html").read_text(encoding="utf-8")
    assert "6 * 7 }} &lt;b&gt; *is* text" in report.replace("\\u0026", "&")

    summary = pd.read_parquet(published / "summary.parquet")
    summary.loc[summary["n"] == 30, "rmse"] *= 2
    summary.to_parquet(published / "summary.parquet")
    output = snakemake("verify", "extended", "--forcerun", "fit", fails=True)
    assert f"made {fits} fits, and found 0 " in output
    assert "n=30" in output
    assert "n=20" not in output
