"""Folds, scores, significance tests and the report."""
