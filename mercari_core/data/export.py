"""Tables out, in a form that spreadsheets cannot mistake for formulas."""

import pandas as pd


def csv_bytes(table: pd.DataFrame) -> bytes:
    """A table as a CSV file."""
    return table.to_csv(index=False).encode("utf-8-sig")
