"""Writes scipy.json: samples, and what SciPy's normality tests make of them."""
import json
import warnings

import numpy as np
from scipy import stats

warnings.simplefilter("ignore")
random = np.random.default_rng(0)
samples = {
    "normal, 12": random.normal(size=12),
    "normal, 64": random.normal(3, 50, size=64),
    "normal, 1001": random.normal(size=1001),
    "uniform": random.uniform(size=100),
    "exponential": random.exponential(size=75),
    "student": random.standard_t(5, size=300),
    "ties": random.poisson(4, size=200).astype(float),
    "one outlier": np.append(random.integers(0, 9, size=1999), 1e4),
}
cases = []
for name, values in samples.items():
    values = values.round(3)
    shapiro, anderson = stats.shapiro(values), stats.anderson(values)
    cases.append({
        "name": name, "w": shapiro.statistic, "p": shapiro.pvalue,
        "a2": anderson.statistic, "critical": anderson.critical_values[2], "values": values.tolist(),
    })
print("[" + ",\n".join(json.dumps(case, separators=(",", ":")) for case in cases) + "]")
