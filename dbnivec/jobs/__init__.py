"""Stage records and job launchers."""
