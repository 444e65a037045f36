"""Public data sets: those of contests, and MerRec."""

from mercari_core.data.layouts.layout import Extra, Layout
from mercari_core.listings import Target

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"

KAGGLE_MERCARI = Layout(
    name="kaggle-mercari",
    label="Kaggle Mercari",
    source="kaggle.com/c/mercari-price-suggestion-challenge, or `mercari download`",
    signature=("name", "item_condition_id", "category_name", "train_id, test_id, item_description"),
    columns={
        "id": "train_id, test_id, id",
        "title": "name",
        "description": "item_description",
        "brand": "brand_name",
        "category": "category_name",
        "condition": "item_condition_id",
        "shipping": "shipping",
        "price": "price",
    },
    currency="USD",
    period="2017",
    includes_postage=True,
    published=True,
)

CONTESTS = (
    KAGGLE_MERCARI,
    Layout(
        name="books",
        label="MachineHack books",
        source='machinehack.com, the hackathon "Predict The Price Of Books"',
        signature=("Title", "Author", "Edition", "Synopsis, BookCategory"),
        columns={
            "title": "Title",
            "description": "Synopsis",
            "category": "BookCategory",
            "price": "Price",
        },
        extras={
            "author": Extra("Author"),
            "genre": Extra("Genre"),
            "binding": Extra(
                "Edition", "category", r"^(?:\(.*?\),? ?)?(\pL.*?) ?(?:,| -|- |[‒–—―−]|$)"
            ),
            "imported": Extra("Edition", "flag", r"\bimport"),
            "year": Extra("Edition", "number", r"\b((?:1[5-9]|20)\d\d)\b"),
            "month": Extra("Edition", "number", rf"\b({_MONTH})[a-z]*\.?,? \d{{4}}"),
            "day": Extra("Edition", "number", rf"\b(\d\d?) {_MONTH}"),
            # The contest's two headers are the wrong way round.
            "stars": Extra("Reviews", "number", r"^(\d(?:[.,]\d)?)"),
            "reviews": Extra("Ratings", "number", r"^([\d,]+)"),
        },
        currency="INR",
        sold=False,
        lemma_language="en",
        submission=("Price",),
        published=True,
    ),
    Layout(
        name="avito",
        label="Kaggle Avito",
        source="kaggle.com/c/avito-demand-prediction, or `mercari download avito`",
        signature=("title", "parent_category_name", "category_name", "item_seq_number, param_1"),
        columns={
            "id": "item_id",
            "title": "title",
            "description": "description",
            "department": "parent_category_name",
            "category": "category_name",
            "price": "price",
            "deal_probability": "deal_probability",
            "date": "activation_date",
            "photo": "image",
            "user": "user_id",
        },
        extras={
            "region": Extra("region"),
            "city": Extra("city"),
            "user_type": Extra("user_type"),
            "param_1": Extra("param_1"),
            "param_2": Extra("param_2"),
            "param_3": Extra("param_3"),
            "item_seq_number": Extra("item_seq_number", "number"),
            "image_class": Extra("image_top_1"),
        },
        currency="RUB",
        target=Target.DEAL,
        sold=False,
        lemma_language="ru",
        submission=("item_id", "deal_probability"),
        published=True,
    ),
)

# Mercari's own log of 2023, which `merrec_events` reduces to items before it is read.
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
