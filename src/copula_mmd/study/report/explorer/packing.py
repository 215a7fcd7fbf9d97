"""Bytes in a form that is small, and safe inside a page. `assets/packing.js` undoes it."""

import base64
import gzip
import json
from collections.abc import Mapping

import numpy as np
import pandas as pd


def packed(content: bytes) -> str:
    """Without a date, so that the same results give the same page."""
    return base64.b64encode(gzip.compress(content, compresslevel=6, mtime=0)).decode()


def packed_tables(head: Mapping[str, object], **tables: pd.DataFrame) -> str:
    """A line of JSON, which names each table's columns, and then those columns."""
    shapes, bodies = {}, []
    for name, table in tables.items():
        # Single precision, as in results/published/. What it cannot hold becomes infinite.
        with np.errstate(over="ignore"):
            values = table.to_numpy(float).T.astype("<f4", order="C")
        shapes[name] = {"columns": list(table), "length": values.shape[1]}
        # A column's first bytes stand together, then its second ones: those compress better.
        bytes_of_values = values.view(np.uint8).reshape(*values.shape, 4)
        bodies.append(bytes_of_values.transpose(0, 2, 1).tobytes())
    line = json.dumps({**head, "tables": shapes}, allow_nan=False, separators=(",", ":"))
    return packed(b"".join([line.encode(), b"\n", *bodies]))
