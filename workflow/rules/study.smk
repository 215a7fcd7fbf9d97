# From scenarios to summaries. A key hashes a job's specification and code, and names its file.

import functools
import re

from copula_mmd.study import workflow as support

FILES = Layout("{scenario}")
# glibc hands each large array back to the system, and pays a page fault to get it again.
KEEP_MEMORY = f"MALLOC_MMAP_THRESHOLD_={2**25} MALLOC_TRIM_THRESHOLD_={2**29}"
JOB = f"{KEEP_MEMORY} {PYTHON} -P -m copula_mmd.study"
CLOCK = support.wind_clock(workflow.is_main_process)


wildcard_constraints:
    scenario="|".join(map(re.escape, STUDY.plans)) or "(?!)",
    key="[0-9a-f]{16}",


def plan(wildcards):
    return STUDY.plans[wildcards.scenario]


def simulation(wildcards):
    return plan(wildcards).simulations[wildcards.key]


def fitting(wildcards):
    return plan(wildcards).fittings[wildcards.key]


@functools.cache
def joined():
    return support.Joined.of(STUDY, workflow.dag_settings.targets)


def clock(fingerprint, *outputs):
    """An input that forces a rerun if an output does not hold this fingerprint.

    The outputs themselves are asked, so nothing rests on Snakemake's records or on file times.
    """
    return CLOCK if support.is_stale(fingerprint, *outputs) else ancient(CLOCK)


def minutes(job):
    return lambda wildcards, attempt: support.minutes(job(wildcards).seconds, attempt)


def megabytes(job):
    return lambda wildcards, attempt: support.megabytes(job(wildcards).megabytes, attempt)


rule simulate:
    """Draw a batch of data sets."""
    input:
        clock=lambda w: clock(w.key, Layout(w.scenario).data(w.key)),
    output:
        temp(FILES.data("{key}")),
    log:
        "logs/{scenario}/simulate-{key}.log",
    resources:
        mem_mb=megabytes(simulation),
        runtime=minutes(simulation),
    shell:
        "{JOB} simulate {wildcards.scenario:q} {wildcards.key} > {log:q} 2>&1"


rule fit:
    """Fit some of the estimators to one batch."""
    input:
        data=lambda w: Layout(w.scenario).data(fitting(w).data.key),
        clock=lambda w: clock(w.key, Layout(w.scenario).shard(w.key)),
    output:
        FILES.shard("{key}"),
    log:
        "logs/{scenario}/fit-{key}.log",
    # Before any further simulation, so that temporary data does not pile up.
    priority: 1
    resources:
        mem_mb=megabytes(fitting),
        runtime=minutes(fitting),
    shell:
        "{JOB} fit {wildcards.scenario:q} {wildcards.key} > {log:q} 2>&1"


rule aggregate:
    """Gather a scenario's fits and summarise them."""
    input:
        shards=lambda w: [Layout(w.scenario).shard(key) for key in plan(w).fittings],
        clock=lambda w: clock(plan(w).fingerprint, *Layout(w.scenario).tables),
    output:
        *FILES.tables,
    log:
        "logs/{scenario}/aggregate.log",
    priority: 2
    resources:
        mem_mb=megabytes(plan),
        runtime=minutes(plan),
    params:
        fingerprint=lambda w: plan(w).fingerprint,
    shell:
        "{JOB} aggregate {wildcards.scenario:q} {params.fingerprint} > {log:q} 2>&1"


rule combine:
    """Put the scenarios' summaries in one file."""
    input:
        summaries=lambda _: joined().summaries,
        clock=lambda _: clock(joined().fingerprint, COMBINED),
    output:
        COMBINED,
    log:
        "logs/combine.log",
    localrule: True
    resources:
        mem_mb=500,
        runtime=10,
    params:
        seed=STUDY.settings.seed,
        fingerprint=lambda _: joined().fingerprint,
    shell:
        "{JOB} combine {params} {input.summaries:q} > {log:q} 2>&1"
