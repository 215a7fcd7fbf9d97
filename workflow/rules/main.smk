# What a study's Snakefile includes. It may rely on `products(group)`, and on nothing else here.


include: "common.smk"
include: "study.smk"
include: "figures.smk"
include: "tables.smk"
include: "report.smk"
include: "explorer.smk"


rule paper:
    """The scenarios with `group: paper`."""
    input:
        products("paper"),


rule extended:
    """The scenarios with `group: extended`."""
    input:
        products("extended"),


onstart:
    start_run()


onsuccess:
    PRODUCTS.fits.finish()
    if message := failures(STUDY):
        logger.warning(message)
    CONSOLE.succeed()


onerror:
    CONSOLE.fail(log)
