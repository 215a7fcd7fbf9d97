import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from copula_mmd.study.results.terms import EstimatesReader

CELLS = ["n=50", "τ=0.5", "n=1000", "Z", "long " * 1000, "a", "n=500"]


@pytest.fixture
def fits():
    keys = [CELLS, ["mmd", "cml"], range(5)]
    table = pd.MultiIndex.from_product(keys, names=["cell", "estimator", "replicate"])
    table = table.to_frame(index=False).astype({"cell": "category", "estimator": "category"})
    return table.assign(tau_hat=np.arange(len(table)) / 100)


@pytest.mark.parametrize("group_rows", [3, 10, 25, 100])
@pytest.mark.parametrize("cells", [[], ["absent"], *([x] for x in CELLS), CELLS[::2], CELLS])
def test_a_column_has_every_wanted_fit_however_the_file_is_cut(tmp_path, fits, group_rows, cells):
    path = tmp_path / "estimates.parquet"
    pq.write_table(pa.Table.from_pandas(fits), path, row_group_size=group_rows)
    wanted = fits["cell"].isin(cells) & (fits["estimator"] == "cml")
    found = EstimatesReader(path, cells, ["cml"] * len(cells)).column("tau_hat")
    assert list(found[~np.isnan(found)]) == list(fits.loc[wanted, "tau_hat"])


def test_the_row_groups_of_other_cells_are_not_read(tmp_path, fits):
    path = tmp_path / "estimates.parquet"
    pq.write_table(pa.Table.from_pandas(fits), path, row_group_size=10)
    first = pq.read_metadata(path).row_group(0).column(0)
    with path.open("r+b") as file:
        file.seek(first.dictionary_page_offset)
        file.write(b"\xff" * first.total_compressed_size)
    assert np.isfinite(EstimatesReader(path, ["a"], ["cml"]).column("tau_hat")).sum() == 5
    with pytest.raises(OSError, match="page header"):
        EstimatesReader(path, [CELLS[0]], ["cml"]).column("tau_hat")
