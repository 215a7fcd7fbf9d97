# One job draws all of a scenario's figures.
#
# It reads their specification from a stamp, which is rewritten only when they or the drawing code
# change. So an edit redraws, with or without .snakemake/, and does nothing else.

from copula_mmd.study.figures import files as pictures
from copula_mmd.study.figures.defaults import default_figures
from copula_mmd.study.fingerprint import source_hash

DRAWING_CODE = stamp(".drawing-code", source_hash("study/figures", "analysis/style"))
FIGURES = {
    name: scenario.figures or default_figures(STUDY.plans[name].rows())
    for name, scenario in STUDY.scenarios.items()
}

figure_files = lambda names: [
    pictures.figure_path(name, figure, suffix)
    for name in names
    for figure in FIGURES[name]
    for suffix in pictures.FORMATS
]


for name, scenario in STUDY.scenarios.items():

    rule:
        name:
            f"plot_{name}"
        input:
            summary=Layout(name).summary,
            estimates=Layout(name).estimates,
            figures=stamp(f"{name}/figures.json", pictures.specification(FIGURES[name])),
            code=DRAWING_CODE,
        output:
            [pictures.figure_path(name, key, "pdf") for key in FIGURES[name]],
            [
                report(
                    pictures.figure_path(name, key, "png"),
                    caption=Path.cwd()
                    / stamp(f"{name}/{key}.rst", pictures.caption(figure, scenario.aim)),
                    category=f"Scenario: {name}",
                    labels={"figure": key},
                )
                for key, figure in FIGURES[name].items()
            ],
        log:
            f"logs/{name}/plot.log",
        localrule: True
        conda:
            ENVIRONMENT
        resources:
            mem_mb=1500,
            runtime=15,
        params:
            scenario=name,
        shell:
            "python -m copula_mmd.study.figures {params.scenario:q} {input.figures:q} > {log:q} 2>&1"
