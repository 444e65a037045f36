"""Mercari's own log of 2023, which `merrec_events` reduces to items before it is read."""

from mercari_core.data.layouts.layout import Extra, Layout

MERREC = Layout(
    name="merrec",
    label="MerRec",
    source="huggingface.co/datasets/mercari-us/merrec, or `mercari download merrec`",
    signature=("item_id", "event_id", "stime", "name", "c0_name"),
    columns={
        "id": "item_id",
        "title": "name",
        "brand": "brand_name",
        "department": "c0_name",
        "category": "c1_name",
        "subcategory": "c2_name",
        "condition": "item_condition_id, item_condition_name",
        "shipping": "shipper_name",
        "price": "price",
        "date": "stime",
    },
    extras={"size": Extra("size_name"), "colour": Extra("color")},
    currency="USD",
    dates="month-first",
    period="2023",
    sold=False,
    published=True,
)
