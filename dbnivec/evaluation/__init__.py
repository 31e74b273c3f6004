"""Scores, significance tests, tables and the report."""
