"""The linear and RBF SVMs, and their calibration."""
