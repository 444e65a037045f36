"""One listing: its suggestion, comparables, reasons and the sentences that explain them."""
