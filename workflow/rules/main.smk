# What a study's Snakefile includes. It may rely on `products(group)`, and on nothing else here.


include: "common.smk"
include: "study.smk"
include: "report.smk"


with exit_on_mistake():
    if rules.combine.output[0] != COMBINED:
        raise InputError("The study's rules take no `prefix`: its jobs write under ./results/.")


rule paper:
    """The scenarios with `group: paper`."""
    input:
        products("paper"),


rule extended:
    """The scenarios with `group: extended`."""
    input:
        products("extended"),


# No rule names results/published/ as an input or an output, so it never stands in for a run.


rule verify:
    """Compare this run with results/published/, and name each cell that differs."""
    input:
        COMBINED,
    log:
        "logs/verify.log",
    localrule: True
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        found=lambda _: sum(FIT_JOBS.found(x, run_options().refits) for x in PRODUCTS.joined),
        total=lambda _: sum(STUDY.plans[x].fits for x in PRODUCTS.joined),
    shell:
        python("-m copula_mmd.study verify {params} 2>&1 | tee {log:q}")


rule publish:
    """Run every scenario, the extended ones too, and replace results/published/."""
    input:
        reports=to_publish,
        summary=COMBINED,
    log:
        "logs/publish.log",
    localrule: True
    resources:
        mem_mb=1000,
        runtime=10,
    shell:
        python("-m copula_mmd.study publish {input.reports:q} > {log:q} 2>&1")


onsuccess:
    if message := failures(STUDY.plans.values(), STUDY.root):
        logger.warning(message)
