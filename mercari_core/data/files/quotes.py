"""Detect and repair unescaped quotes in CSV, such as inch marks."""

import re


def with_quotes_doubled(text: str, separator: str, width: int) -> str:
    """Escape inner quotes on lines that quote every cell, where the boundaries are unambiguous."""
    gap = f'"{separator}"'

    def repaired(line: str) -> str:
        body = line.rstrip("\r")
        if body.count('"') == 2 * width or body[:1] != '"' or body[-1] != '"':
            return line
        *cells, last = body[1:-1].split(gap)
        # A lone quote that ends the line may be half of a pair, in a cell that goes on below.
        if len(cells) != width - 1 or last.endswith('"'):
            return line
        doubled = (re.sub('""?', '""', cell) for cell in (*cells, last))
        return f'"{gap.join(doubled)}"{line[len(body) :]}'

    return "\n".join(map(repaired, text.split("\n")))


def find_stray_quote(text: str, separator: str, width: int, *, padded: bool) -> int | None:
    """The position of the first unclosed quote that swallows rows. `text` starts a row."""
    edge = re.escape(separator) + r"\r\n"
    quoted = re.compile(rf'"(?<![^{edge}{" " * padded}]")([^"]*(?:""[^"]*)*)"(?!")')
    cell_end = re.compile(rf" *([{edge}]|$)")
    # A comma in prose has a space after it.
    gap = re.compile(re.escape(separator) + ("" if padded else "(?! )"))
    for found in quoted.finditer(text):
        cell, start, end = found[1], found.start(), found.end()
        if "\n" not in cell and "\r" not in cell:
            continue
        mid_cell = not cell_end.match(text, end)
        if not mid_cell and not cell[-1].isdigit():
            continue
        inside = [line for line in cell.splitlines() if line.strip()]
        if mid_cell and sum(separator in line or width == 1 for line in inside) >= len(inside) / 2:
            return start
        # An inch mark that ends a cell leaves valid CSV, so the lines must have the shape of rows.
        newline = "\n" if "\n" in cell else "\r"
        left = text[text.rfind(newline, 0, start) + 1 : start]
        right = text[end : text.find(newline, end)]
        whole = {width, len(gap.split(left + right))} - {1}
        lines = [gap.split(line) for line in (left + cell + right).splitlines() if line.strip()]
        if sum(len(cells) in whole and _is_row(cells) for cells in lines) > max(len(lines) / 2, 1):
            return start
    return None


def _is_row(cells: list[str]) -> bool:
    """Prose often has one separator in a line, so a row of two cells must show a price."""
    return len(cells) > 2 or any(re.fullmatch(r"\W*\d[\d\W]*", cell) for cell in cells)
