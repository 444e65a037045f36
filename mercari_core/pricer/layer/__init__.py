"""Recent sales, a seller's own or looked up, as a layer over a market."""
