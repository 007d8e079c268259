"""Files, formulas, moments of columns and regression."""
