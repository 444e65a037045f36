"""The product's own model: an estimate, a calibrated range and the listings behind them."""

from mercari_core.models.default.model import Appraisal, PriceModel

__all__ = ["Appraisal", "PriceModel"]
