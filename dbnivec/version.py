"""A new version redoes every task of a work folder."""

__version__ = "0.2.0"
