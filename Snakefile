# The simulation study: simulate → fit → aggregate → plot. config/README.md is its manual.

import shlex
import sys

from copula_mmd.errors import InputError
from copula_mmd.study.layout import COMBINED, Layout
from copula_mmd.study.load import load_study
from copula_mmd.study.workflow import failures, save_plans, stamp

try:
    STUDY = load_study(".", config)
except InputError as mistake:
    print(mistake, file=sys.stderr)
    sys.exit(1)

PYTHON = shlex.quote(sys.executable)


include: "workflow/rules/study.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/report.smk"


def products(group):
    names = STUDY.names(group)
    tables = [path for name in names for path in Layout(name).tables]
    return [*tables, COMBINED, *figure_files(names), *report_files(names)]


rule all:
    """Every scenario but the extended ones."""
    default_target: True
    input:
        lambda _: products("default"),


rule paper:
    """The scenarios with `group: paper`."""
    input:
        lambda _: products("paper"),


rule extended:
    """The scenarios with `group: extended`."""
    input:
        lambda _: products("extended"),


onstart:
    save_plans(STUDY)


onsuccess:
    if message := failures(STUDY):
        logger.warning(message)
