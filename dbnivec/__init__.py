"""Kaldi-style recipes for DBN-ivector emotion and DBN-SVM Mandarin tone recognition."""

__version__ = "0.1.0"
