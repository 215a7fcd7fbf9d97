"""The jobs that lead from a plan to its tables, and what becomes of their files."""

import pickle
import shutil
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import NamedTuple

from copula_mmd.study.files import receipts
from copula_mmd.study.files.paths import Paths
from copula_mmd.study.files.storage import atomic
from copula_mmd.study.plan.load import Study
from copula_mmd.study.plan.plan import Plan
from copula_mmd.study.results import spares
from copula_mmd.study.schedule.product import Product


class Asked(NamedTuple):
    """What Snakemake's own options say about a run."""

    is_a_job: bool = False
    """Whether this process is one job on a cluster, and not the run itself."""
    is_forced: bool = False
    refits: bool = False
    """Whether the fit jobs are among those that are forced."""
    keeps_data: bool = False


class Fits:
    def __init__(self, study: Study) -> None:
        self._study = study
        self.asked: Callable[[], Asked] = Asked
        """Snakemake reveals its options only once it has parsed the rules."""
        self._plans: dict[str, Plan] = {}
        self._intermediates: dict[str, Product] = {}
        self._aggregated: list[str] = []
        self.tables = {
            name: Product(plan.fingerprint, [*Paths(name).tables], partial(self._shards, name))
            for name, plan in study.plans.items()
        }

    def plan(self, scenario: str) -> Plan:
        """With the jobs of this run."""
        if scenario not in self._plans:
            self._plans[scenario] = self._planned(scenario)
        return self._plans[scenario]

    def _planned(self, scenario: str) -> Plan:
        asked, plan = self.asked(), self._study.plans[scenario]
        if asked.is_a_job:  # What is at hand has changed since the run began.
            launched: Plan = pickle.loads(Path(Paths(scenario).plan).read_bytes())
            return launched
        # Where nothing is to be done, the graph shows how the tables come about.
        if asked.refits or not (asked.is_forced or self.tables[scenario].is_stale):
            return plan
        return plan.resumed(self._study.root)

    def data(self, scenario: str, key: str) -> Product:
        return self._intermediate(key, Paths(scenario).data(key), [])

    def shard(self, scenario: str, key: str) -> Product:
        data = self.data(scenario, self.plan(scenario).fittings[key].data.key)
        return self._intermediate(key, Paths(scenario).shard(key), [data])

    def _shards(self, scenario: str) -> list[Product]:
        return [self.shard(scenario, key) for key in self.plan(scenario).fittings]

    def _intermediate(self, key: str, path: str, needs: list[Product]) -> Product:
        product = Product(key, [path], needs, is_intermediate=True)
        return self._intermediates.setdefault(path, product)

    def start(self, to_make: Collection[str]) -> None:
        """Save the fits of estimates that this run replaces or sets aside."""
        for name, tables in self.tables.items():
            files, plan = Paths(name), self.plan(name)
            is_aggregated = files.estimates in to_make
            if is_aggregated:
                self._aggregated.append(name)
                self._clear_data(plan)
            if is_aggregated and self.asked().refits:  # No earlier fit is to be trusted.
                shutil.rmtree(Path(files.shard("")).parent, ignore_errors=True)
            elif is_aggregated or files.estimates not in tables.current:
                spares.retire(name, self._study.root)

    def _clear_data(self, plan: Plan) -> None:
        """Remove the temporary data of a run that was cut short, if this one has other jobs."""
        files = Paths(plan.name)
        needed, listing = [files.data(key) for key in plan.simulations], Path(files.temporary)
        for path in listing.read_text().split() if listing.exists() else []:
            if path not in needed:
                receipts.remove(path)
        with atomic(listing) as partial_listing:
            partial_listing.write_text("" if self.asked().keeps_data else "\n".join(needed))

    def finish(self) -> None:
        """After a run that succeeded."""
        for name in self._aggregated:
            if receipts.is_current(Paths(name).estimates, self.tables[name].fingerprint):
                spares.tidy(self.plan(name), self._study.root)
