"""The price-drivers findings, in the order that the report gives them."""

from mercari_core.analysis.anova import rank_factors
from mercari_core.analysis.view import View
from mercari_core.charts.effects import condition_section, shipping_section
from mercari_core.charts.factors import groups_section, ranking_section
from mercari_core.charts.pooling import pooled_section
from mercari_core.charts.section import Section


def report_sections(view: View) -> list[Section | None]:
    """Every finding that needs no choice and no PyMC."""
    if not view.has("price"):
        return []
    strongest = next(iter(rank_factors(view)), None)
    return [
        ranking_section(view),
        groups_section(view, strongest) if strongest else None,
        shipping_section(view),
        condition_section(view),
        pooled_section(view),
    ]
