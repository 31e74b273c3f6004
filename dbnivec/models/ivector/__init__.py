"""The total-variability model, M = m + Tw."""
