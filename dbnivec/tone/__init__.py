"""Chao et al.'s DBN-SVM Mandarin tone recognition."""
