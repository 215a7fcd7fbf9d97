"""What each job of a run reads and writes, and the fingerprint that its files must bear."""

import os
from collections.abc import Callable, Collection
from functools import cached_property
from pathlib import Path

from copula_mmd.study.files.fingerprint import digest, report_code
from copula_mmd.study.files.paths import COMBINED, EXPLORER, FINDINGS
from copula_mmd.study.plan.defaults import default_figures
from copula_mmd.study.plan.load import Study
from copula_mmd.study.report.explorer.files import page_code
from copula_mmd.study.report.figures import files as pictures
from copula_mmd.study.report.figures import styles
from copula_mmd.study.report.tables import files as sheets
from copula_mmd.study.schedule.fits import Fits
from copula_mmd.study.schedule.product import Product
from copula_mmd.study.spec.finding import Brief

_GROUPS_OF = {"paper": ["paper"], "extended": ["extended"], "publish": ["default", "extended"]}
"""The targets that build other scenarios than the default run does."""


class Products:
    """The products of a study, in a run with these targets. No result is read until it is asked."""

    def __init__(self, study: Study, targets: Callable[[], Collection[str]]) -> None:
        self.study, self._targets = study, targets
        self.fits = Fits(study)
        self.tables = self.fits.tables
        self.figures = {
            name: pictures.captioned(x.figures or default_figures(study.plans[name].rows()), x.aim)
            for name, x in study.scenarios.items()
        }
        self.styles = {
            name: styles.of_figures(figures, study.settings.style, study.root)
            for name, figures in self.figures.items()
        }
        code = report_code()
        self.plots = {name: self._plots(name, code) for name in study.plans}
        self.typeset = {
            name: self._typeset(name, code) for name, x in study.scenarios.items() if x.tables
        }
        """The tables that scenarios declare for a reader."""

    def _plots(self, scenario: str, code: str) -> Product:
        tables, figures = self.tables[scenario], self.figures[scenario]
        asked = pictures.specification(figures), self.styles[scenario]
        fingerprint = digest(tables.fingerprint, asked, code)
        return Product(fingerprint, pictures.outputs(scenario, figures), [tables])

    def _typeset(self, scenario: str, code: str) -> Product:
        results, declared = self.tables[scenario], self.study.scenarios[scenario].tables
        fingerprint = digest(results.fingerprint, sheets.specification(declared), code)
        return Product(fingerprint, sheets.outputs(scenario, declared), [results])

    def _own_files(self, scenario: str) -> list[str]:
        own = (x[scenario] for x in (self.tables, self.plots, self.typeset) if scenario in x)
        return [path for product in own for path in product.outputs]

    @cached_property
    def joined(self) -> list[str]:
        """The scenarios that the targets build, and any other that is current."""
        asked = {name for target in self._targets() or ["all"] for name in self._built_by(target)}
        return [name for name, x in self.tables.items() if name in asked or not x.is_stale]

    def _built_by(self, target: str) -> list[str]:
        for name in self.study.plans:
            own = [f"plot_{name}", f"table_{name}", *self._own_files(name)]
            if Path(os.path.relpath(target)).as_posix() in own:
                return [name]
        groups = _GROUPS_OF.get(target, ["default"])
        return [name for group in groups for name in self.study.names(group)]

    @cached_property
    def combined(self) -> Product:
        tables = [self.tables[name] for name in self.joined]
        fingerprint = digest(self.study.settings.seed, [x.fingerprint for x in tables])
        return Product(fingerprint, [COMBINED], tables)

    @cached_property
    def briefs(self) -> dict[str, str]:
        """What the tables of findings need from each joined scenario, the paper's first."""
        return {
            name: Brief.of(name, scenario.aim, scenario.findings, self.figures[name])
            for group in ("paper", None, "extended")
            for name, scenario in self.study.scenarios.items()
            if scenario.group == group and name in self.joined
        }

    @cached_property
    def findings(self) -> Product:
        fingerprint = digest(self.combined.fingerprint, self.briefs, report_code())
        return Product(fingerprint, [*FINDINGS], self.combined.needs)

    @cached_property
    def explorer(self) -> Product:
        figures = [pictures.specification(self.figures[name]) for name in self.briefs]
        fingerprint = digest(self.combined.fingerprint, self.briefs, figures, page_code())
        return Product(fingerprint, [EXPLORER], self.combined.needs)

    def of_group(self, group: str) -> list[str]:
        """The files that a group's target asks for."""
        own = [path for name in self.study.names(group) for path in self._own_files(name)]
        return [*own, COMBINED, *FINDINGS, EXPLORER]

    @property
    def lasting(self) -> list[Product]:
        """All but the intermediate ones."""
        own = [*self.tables.values(), *self.plots.values(), *self.typeset.values()]
        return [*own, self.combined, self.findings, self.explorer]
