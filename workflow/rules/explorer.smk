# The page in which a reader explores the summaries.


rule explore:
    """Put every scenario's results in one page that works offline."""
    input:
        lambda _: inputs(PRODUCTS.explorer),
    output:
        EXPLORER,
    log:
        "logs/explore.log",
    localrule: True
    resources:
        mem_mb=1500,
        runtime=15,
    params:
        fingerprint=lambda _: PRODUCTS.explorer.fingerprint,
        scenarios=lambda _: PRODUCTS.in_order,
    shell:
        python("-m copula_mmd.study explorer {params.scenarios:q} &> {log:q}")
