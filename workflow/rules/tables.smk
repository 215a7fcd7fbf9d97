# One job writes all of a scenario's tables, if it declares any.


for name, product in PRODUCTS.typeset.items():

    rule:
        name:
            f"table_{name}"
        input:
            lambda _, product=product: inputs(product),
        output:
            [
                report(
                    path,
                    caption="../report/table.rst",
                    category=f"Scenario {name}",
                    subcategory="Tables",
                    labels={"table": Path(path).name.removeprefix(f"{name}.")},
                )
                for path in product.outputs
            ],
        log:
            f"logs/{name}/table.log",
        localrule: True
        resources:
            mem_mb=1500,
            runtime=15,
        params:
            scenario=name,
            fingerprint=product.fingerprint,
        shell:
            python("-m copula_mmd.study tables {params.scenario:q} &> {log:q}")
