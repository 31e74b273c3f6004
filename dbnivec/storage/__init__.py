"""Model files and bundles."""
