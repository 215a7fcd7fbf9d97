"""What a run says at its end about the fits that failed."""

from copula_mmd.study import storage
from copula_mmd.study.layout import Layout
from copula_mmd.study.load import Study


def failures(study: Study) -> str:
    """A count of the failed fits in each scenario that has any, with the commonest reasons."""
    lines = []
    for name, plan in study.plans.items():
        if storage.is_current(summary := Layout(name).summary, plan.fingerprint):
            metadata = storage.read_metadata(summary)
            if metadata["failed"]:
                lines.append(f"{name}: {metadata['failed']:,} of {plan.fits:,} fits failed")
                lines += (f"  {count:,} × {why}" for why, count in metadata["reasons"])
    return "\n".join(lines)
