"""How a step is declared, and the files that steps exchange."""
