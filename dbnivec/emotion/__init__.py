"""Xia and Liu's DBN-ivector emotion recognition."""
