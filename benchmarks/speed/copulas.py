"""The copulas of several parameters that are timed here, and that calibration.py checks."""

import copula_mmd as cm

SEVERAL = (
    cm.BB1(0.7, 1.5),
    cm.BB6(1.5, 1.6),
    cm.BB7(1.8, 1.2),
    cm.BB8(4, 0.8),
    cm.Tawn(3, 0.6, 0.9),
    cm.Student(0.7, df=5),
)
