# What a study's Snakefile includes. It may rely on `products(group)`, and on nothing else here.


include: "common.smk"
include: "study.smk"
include: "figures.smk"
include: "tables.smk"
include: "report.smk"
include: "explorer.smk"


with refusing():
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


onsuccess:
    if message := failures(STUDY.plans.values(), STUDY.root):
        logger.warning(message)
