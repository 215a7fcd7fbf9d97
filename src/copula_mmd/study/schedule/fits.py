"""The jobs that lead from a plan to its tables."""

from copula_mmd.study.files.paths import Paths
from copula_mmd.study.plan.load import Study
from copula_mmd.study.plan.plan import Plan
from copula_mmd.study.schedule.product import Product


class Fits:
    def __init__(self, study: Study) -> None:
        self.intermediates: dict[str, Product] = {}
        """By path."""
        self.tables = {name: self._tables(plan) for name, plan in study.plans.items()}

    def _tables(self, plan: Plan) -> Product:
        files = Paths(plan.name)
        shards = []
        for key, job in plan.fittings.items():
            data = self._intermediate(job.data.key, files.data(job.data.key), needs=[])
            shards.append(self._intermediate(key, files.shard(key), needs=[data]))
        return Product(plan.fingerprint, [*files.tables], shards)

    def _intermediate(self, key: str, path: str, needs: list[Product]) -> Product:
        return self.intermediates.setdefault(
            path, Product(key, [path], needs, is_intermediate=True)
        )
