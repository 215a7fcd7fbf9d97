# The tables of findings and measures, and the published record of a run.

from copula_mmd.study.findings.spec import Brief

TABLES = "results/tables"
BRIEFS = {
    name: stamp(f"{name}/brief.json", Brief.of(name, scenario.aim, scenario.findings))
    for name, scenario in STUDY.scenarios.items()
}

tabulated = lambda: [name for name in BRIEFS if Layout(name).summary in joined().summaries]
report_files = lambda names: [f"{TABLES}/findings.md"]


report: "../report/study.rst"


rule tabulate:
    """Judge the scenarios' claims, and list their main measures."""
    input:
        COMBINED,
        lambda _: [Layout(name).estimates for name in tabulated()],
        code=stamp(".tabulating-code", source_hash("study/figures", "study/findings")),
        briefs=lambda _: [BRIEFS[name] for name in tabulated()],
    output:
        f"{TABLES}/findings.parquet",
        report(
            f"{TABLES}/findings.html",
            caption="../report/findings.rst",
            category="Findings and tables",
            labels={"table": "Findings"},
        ),
        report(
            f"{TABLES}/summary.html",
            caption="../report/summary.rst",
            category="Findings and tables",
            labels={"table": "Main tables"},
        ),
        findings=f"{TABLES}/findings.md",
    log:
        "logs/tabulate.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1500,
        runtime=15,
    params:
        folder=lambda _, output: Path(output.findings).parent,
    shell:
        "python -m copula_mmd.study.findings {params.folder} {input.briefs:q} > {log:q} 2>&1"


# No rule names results/published/ as an input or an output, so it never stands in for a run.


rule verify:
    """Compare this run with results/published/, and name each cell that differs."""
    input:
        COMBINED,
    log:
        "logs/verify.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
    shell:
        "python -m copula_mmd.study.publish verify {input:q} 2>&1 | tee {log:q}"


rule publish:
    """Run every scenario, the extended ones too, and replace results/published/."""
    input:
        COMBINED,
        rules.tabulate.output.findings,
        [path for path in figure_files(STUDY.scenarios) if path.endswith(".png")],
    log:
        "logs/publish.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
    shell:
        "python -m copula_mmd.study.publish refresh {input:q} > {log:q} 2>&1"
