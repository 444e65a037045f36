"""When and on what a model was trained, and its held-out error, as data and as text."""

from typing import Any

from mercari_core.pricer.model import PriceModel


def training_facts(model: PriceModel) -> dict[str, Any]:
    """What the model knows of its training. An error from too few listings is left out."""
    error = model.record.held_out_error if model.is_calibrated else None
    return {
        "trained_at": model.record.trained_at,
        "trained_on": model.sales.name,
        "training_rows": len(model.sales),
        "training_period": model.sales.period,
        "held_out_error": error,
        "held_out_rows": None if error is None else model.calibration_rows,
    }


def describe_training(model: PriceModel) -> str:
    """The same in words."""
    facts, sales = training_facts(model), model.sales
    when = f" on {facts['trained_at'][:10]}" if facts["trained_at"] else ""
    period = f" ({sales.period})" if sales.period else ""
    market = f", on top of {model.market.sales.name}" if model.market else ""
    trained = f"Trained{when} from {len(sales):,} listings of {sales.name}{period}{market}."
    trained = " ".join(filter(None, [trained, describe_method(model), describe_encoder(model)]))
    if facts["trained_at"] is None:
        return f"{trained} The release that saved it kept no date or held-out error."
    if facts["held_out_error"] is None:
        return f"{trained} They are too few to measure its error on."
    return (
        f"{trained} Its held-out error ({sales.target.metric.upper()}) was "
        f"{facts['held_out_error']:.3f}, on {facts['held_out_rows']:,} different listings of "
        "that period; later sales are usually harder."
    )


def describe_method(model: PriceModel) -> str:
    """Which model of the catalog it or its market is; nothing for the built-in one."""
    return " ".join(f"Method: {source.method}." for source in model.sources if source.method)


def describe_encoder(model: PriceModel) -> str:
    """Which language model a thorough model or its market holds; nothing for a quick one."""
    names = [source.encoder for source in model.sources if source.encoder]
    return f"It blends the quick model with the language model {names[0]}." if names else ""
