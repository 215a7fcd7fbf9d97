# Loads the study, and gives the rules their view of it. The logic is in copula_mmd.study.

import functools
import re
import shlex
import sys
from pathlib import Path

from copula_mmd.errors import InputError
from copula_mmd.study import workflow as support
from copula_mmd.study.layout import COMBINED, Layout
from copula_mmd.study.load import load_study
from copula_mmd.study.workflow import stamp

try:
    STUDY = load_study(".", config)
except InputError as mistake:
    print(mistake, file=sys.stderr)
    sys.exit(1)

CLOCK = support.wind_clock(workflow.is_main_process)
# Recorded with each output. Jobs run in Snakemake's own environment, and need no --sdm conda.
ENVIRONMENT = next(map(str, Path(workflow.basedir).glob("environment.yml")), None)
PYTHON = shlex.quote(sys.executable)

# In every rule, `python` is the interpreter that runs Snakemake, whether or not it is on PATH.
# Without cached bytecode it starts three times as slowly. The MALLOC settings stop glibc from
# returning each large array to the system, only to fault it in again.
shell.prefix(
    "set -euo pipefail; unset PYTHONDONTWRITEBYTECODE; "
    f"export MALLOC_MMAP_THRESHOLD_={2**25} MALLOC_TRIM_THRESHOLD_={2**29}; "
    f'python() ({PYTHON} -P "$@"); '
)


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

    The outputs themselves are asked, so nothing rests on Snakemake's records.
    """
    return CLOCK if support.is_stale(fingerprint, *outputs) else ancient(CLOCK)


def minutes(job):
    return lambda wildcards, attempt: support.minutes(job(wildcards).seconds, attempt)


def megabytes(job):
    return lambda wildcards, attempt: support.megabytes(job(wildcards).megabytes, attempt)


def products(group):
    names = STUDY.names(group)
    tables = [path for name in names for path in Layout(name).tables]
    return lambda _: [*tables, COMBINED, *figure_files(names), *report_files(names)]
