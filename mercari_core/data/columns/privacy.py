"""Detect columns and text with personal details, so that they are never read or stored."""

import re

import polars as pl

from mercari_core.data.headers import any_of, fold, words
from mercari_core.data.values.cells import as_label, change_where
from mercari_core.data.values.masking import MASK

_PERSON = any_of(
    """buyer*, customer*, client*, purchaser, recipient, consignor, user, username, sold to,
    bought by, purchased by, ship to, shipped to, post to, deliver to, ship name, shipping name,
    delivery name, billing, full name, first name, last name, firstname, lastname, surname,
    nickname, contact, seller name, owner name, käufer*, kunde*, empfänger*, nutzername, vorname,
    nachname, acheteur, destinataire, pseudo, prénom, comprador*, destinatario, apellido,
    acquirente, cognome, koper, winner, won by, bidder, handle, screen name, member, follower,
    friend, guest, person, gewinner, bieter, gagnant, ganador, vincitore, winnaar, 落札者, klant*,
    kupujący, покупател*, клиент*, получател*, фио, фамилия, 購入者, 氏名, 宛名, 买家, 구매자"""
)
_CONTACT = any_of(
    """*address*, addr, street, zip, zipcode, postcode, post code, postal*, *email*, e mail,
    telephone, tel, phone number, phone no, mobile number, whatsapp, instagram, iban, *adresse,
    straße, plz, telefon*, téléphone, dirección, teléfono, correo, indirizzo, adres, endereço,
    адрес, телефон, 住所, 電話, 郵便番号, メール"""
)
_PLACE = any_of(
    """city, town, county, province, region, country, ship state, *location, ort, wohnort, stadt,
    land, ville, pays de, ciudad, país, città, plaats, город, 都道府県"""
)
_SUM = any_of("price, cost, fee, paid, pays, amount, total, shipping fee, buyer shipping, tax")

EMAIL = r"[A-Za-z0-9._%+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+"
PHONE = (
    r"\+[0-9]{1,3}[ -]?\(?[0-9]{2,4}\)?(?:[ -]?[0-9]{2,6}){2,4}"
    r"|(?:\([0-9]{3}\) ?|(?-u:\b)[0-9]{3}[.-])[0-9]{3}[.-][0-9]{4}(?-u:\b)"
    r"|(?-u:\b)07[0-9]{3} ?[0-9]{3} ?[0-9]{3}(?-u:\b)"
)

# Enough to recognise a column of people, not every person in it.
_GIVEN_NAMES = frozenset(
    """aaron adam aisha alan alex alice amanda amit amy ana andrea andrew angela ann anna anne
    anthony antonio ashley barbara ben beth betty bob brenda brian carlos carol caroline catherine
    charles charlotte chloe chris christopher claire dan daniel dave david deborah diana donna
    dorothy edward elena elizabeth ella emily emma eric eva fatima francesco frank gary george
    giulia grace hannah hans harry heather helen henry ian isabel ivan jack jacob james jan jane
    janet jason jean jeff jennifer jenny jessica jim joe john jose joseph joshua juan julia julie
    karen kate katie kelly kevin kim kimberly laura lauren lena linda lisa liz lucy luis lukas
    luke marco margaret maria marie mark martin mary matt matthew megan melissa michael michelle
    mike mohammed nancy nick nicole noah olga oliver olivia pablo patricia patrick paul peter pierre
    priya rachel rahul rebecca richard robert ruth ryan sally sam samantha sandra sara sarah scott
    sharon sofia sophie stefan stephanie stephen steve steven sue susan thomas tim tom victoria
    wei william yuki zoe mr mrs ms miss""".split()  # noqa: SIM905
)
_BRANDS_NAMED_FOR_PEOPLE = any_of(
    """michael kors, kate spade, steve madden, ann taylor, victoria secret, victoria s secret,
    sam edelman, ben sherman, karen millen, anne klein, tom ford, paul smith, jessica simpson,
    rebecca minkoff, kendra scott, alex and ani, john deere, harry potter, mary jane, mary kay"""
)
_HANDLE = r"@[\w.]+|\w+_[\w.]+"
_NAME = r"\p{Lu}[\p{Ll}'’-]*\.?(?: \p{Lu}[\p{Ll}'’-]*\.?){0,2}(?-u:\b)"
_HANDED = r"(?-u:\b)(?:sold|reserved|held|hold|bundle)(?-u:\b)[^.,\n]{0,40}? (?:to|for) "
# These are followed by a person, where "bundle for" is as often followed by "Kids".
_BUYER_NEXT = (
    r"(?-u:\b)(?:(?:sold|promised) to|(?:reserved|held|on hold|custom order) for"
    r"|(?:returned|bought|purchased|picked up|collected|won|cancell?ed) by"
    r"|(?:buyer|customer|ship to|recipient) ?:) "
)
_SENT_TO = r"(?-u:\b)(?:shipped|sent|posted|mailed|delivered|refunded) to "
_ADDRESS = (
    r"(?-u:\b)[0-9]{1,5} (?:\p{Lu}\w* ){1,3}(?i:street|st|avenue|ave|road|rd|drive|dr|lane|ln"
    r"|boulevard|blvd|court|ct|way|place|pl|terrace|close)(?-u:\b)\.?"
)
# Each keeps its first group.
_IN_TITLES = (
    rf"((?i:{_HANDED}))(?:{_HANDLE})",
    rf"((?i:{_BUYER_NEXT}))(?:{_HANDLE}|{_NAME})",
    rf"(){_ADDRESS},.*(?-u:\b)[A-Z]{{2}} [0-9]{{5}}",
)
# In a note, the rest of the line may be where they live.
_IN_NOTES = (
    _IN_TITLES[0],
    rf"((?i:{_BUYER_NEXT}|{_SENT_TO}))[^\n]+",
    rf"(?m)(){_ADDRESS}(?:(?:,| Apt| #)[^\n]*|$)",
)
_USERNAME = r"^[a-z][a-z0-9]*[._][a-z0-9._]+$"


def is_personal(header: str) -> bool:
    """Whether a header names a person or a way to reach one. What a buyer paid is neither."""
    text = words(header)
    if text in ("phone", "mobile") or _CONTACT.search(text):
        return True
    return bool(_PERSON.search(text)) and not _SUM.search(text)


def is_place(header: str) -> bool:
    """Whether a header names a place, which in a sales history is part of an address."""
    return words(header) == "state" or bool(_PLACE.search(words(header)))


def holds_contacts(values: pl.Series) -> bool:
    """Whether a column's text is mostly e-mail addresses, telephone numbers or @handles."""
    return values.str.contains(rf"^(?:{EMAIL}|{PHONE}|@\w+)$").sum() > values.count() / 2


def holds_people(values: pl.Series) -> bool:
    """Whether a column's text is mostly people's names, usernames or contact details."""
    seen = values.drop_nulls().unique(maintain_order=True).head(200)
    if seen.is_empty():
        return False
    if holds_contacts(seen):
        return True
    parts = [re.findall(r"[^\W\d_]+", fold(value)) for value in seen]
    if sum(bool({"buyer", "customer"} & set(part[:2])) for part in parts) > len(seen) / 2:
        return True
    short = [part for part in parts if 1 <= len(part) <= 3]
    given = sum(
        not _GIVEN_NAMES.isdisjoint(part) and not _BRANDS_NAMED_FOR_PEOPLE.search(" ".join(part))
        for part in short
    )
    # Short titles vary in length, so where nearly all are two words, fewer known names will do.
    pairs = sum(len(part) == 2 for part in parts) >= 0.8 * len(seen)
    return len(short) >= 0.8 * len(seen) and given >= (0.1 if pairs else 0.25) * len(seen)


def holds_usernames(values: pl.Series) -> bool:
    """Whether a column is mostly usernames like `jo_doe`, which may also be a program's labels."""
    return values.str.contains(_USERNAME).sum() > values.count() / 3


def names_someone(text: str) -> bool:
    """Whether a few words hold a given name, or lead up to a person as "left with" does."""
    spelt = words(text).split()
    return not _GIVEN_NAMES.isdisjoint(spelt) or bool({"by", "for", "to", "with"} & {*spelt[:-1]})


def without_people(texts: pl.Series, *, prose: bool = False) -> pl.Series:
    """Mask any buyers, addresses, e-mail addresses and telephone numbers in some text."""
    patterns = (f"()(?:{EMAIL}|{PHONE})", *(_IN_NOTES if prose else _IN_TITLES))

    def masked(some: pl.Series) -> pl.Series:
        for pattern in patterns:
            some = some.str.replace_all(pattern, f"${{1}}{MASK}")
        return some

    return change_where(texts, "|".join(f"(?:{pattern})" for pattern in patterns), masked)


def buyer_columns(personal: list[str]) -> list[str]:
    """Those of the withheld columns that hold who bought, and not where they live."""
    return [
        header
        for header in personal
        if not (is_place(header) or _CONTACT.search(words(header)) or "state" in words(header))
    ]


def without_own_buyer(texts: pl.Series, buyers: pl.Series) -> pl.Series:
    """Mask each row's buyer in its text, unless the name is a plain word such as "vintage"."""
    buyers = as_label(buyers)
    is_name = buyers.str.contains(r"\pL.*[ _.\d]") & (buyers.str.len_chars() >= 5)
    holds = pl.lit(texts).str.contains(pl.lit(buyers), literal=True)
    places = pl.select(holds & is_name).to_series().arg_true()
    masked = [texts[place].replace(buyers[place], MASK) for place in places]
    return texts.clone().scatter(places, masked) if masked else texts
