"""An entry of the catalog, or a blend, as an engine of the pricer."""
