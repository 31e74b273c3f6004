"""Kaldi's tables, data directories and model files."""
