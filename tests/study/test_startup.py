import subprocess
import sys

SCRIPT = """
import sys
import numpy as np, pyarrow as pa
from copula_mmd.study.startup import keep_arrow_from_pandas

keep_arrow_from_pandas()
table = pa.table({"x": pa.array(np.array([1.0, np.nan]), from_pandas=True)})
print(table["x"].null_count, "pandas" in sys.modules)
print(table.to_pandas()["x"].sum())
"""


def test_arrow_does_without_pandas_until_it_is_asked_for():
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True)
    assert printed.split() == ["1", "False", "1.0"]
