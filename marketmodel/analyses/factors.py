"""The index and further factors in one regression, beside the one-index fit."""

import numpy as np

from marketmodel.analyses.regression import require_independent
from marketmodel.arrays import Array, Columns
from marketmodel.errors import DataError
from marketmodel.records.returns import Sample

# Factor files are rounded, so a sum of two columns matches a third only to about this.
_NEARLY_COLLINEAR = 5e-3


def regressors(sample: Sample, minimum: int) -> Array:
    names = [sample.roles.index, *sample.roles.factors]
    x = np.column_stack([sample.index, sample.factors])
    complete = np.count_nonzero(~np.isnan(x).any(axis=1))
    if complete < (needed := max(minimum, len(names) + 2)):
        raise DataError(
            f"The index and the factors share {complete} periods in the window, and the factor "
            f"model needs {needed}. Check the factors' dates, start and end."
        )
    require_independent(x, names, True, _NEARLY_COLLINEAR)
    if sample.kind == "log":  # Logarithms bend an exact relation between simple returns.
        simple = np.column_stack([sample.as_simple(sample.index), np.expm1(sample.factors)])
        require_independent(simple, names, True, _NEARLY_COLLINEAR)
    return x


def factor_columns(fits: Columns, sample: Sample) -> Columns:
    terms = ["alpha", "beta", *(f"beta_{name}" for name in sample.roles.factors)]
    columns = {f"factor_{term}": fits["estimate"][:, i] for i, term in enumerate(terms)}
    columns |= {"factor_r2": fits["r2"], "factor_n": np.where(fits["df"] > 0, fits["n"], np.nan)}
    return columns | {f"factor_se_{term}": fits["se"][:, i] for i, term in enumerate(terms)}
