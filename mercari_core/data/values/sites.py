"""A marketplace's name, however it was typed."""

import re

from mercari_core.data.headers import squash, words
from mercari_core.data.layouts import SITES
from mercari_core.data.ledger.tables import IN_PERSON, OTHER_SITE

_SPELLINGS = {squash(site): site for site in (*SITES, IN_PERSON)}


def site_name(text: str | None) -> str:
    """A site as it spells itself."""
    typed = " ".join((text or "").split())[:40]
    return _SPELLINGS.get(squash(typed).removesuffix("com"), typed.title() or OTHER_SITE)


def site_names(text: str) -> str:
    """The sites of a list, each once and with commas between them."""
    return ", ".join(dict.fromkeys(map(site_name, filter(str.strip, re.split("[,;|]", text)))))


def is_site(text: str) -> bool:
    """Whether this names a known site and little else, as "eBay UK" does."""
    spelt = words(text[:60]).split()
    return 0 < len(spelt) <= 2 and not _SPELLINGS.keys().isdisjoint([spelt[0], "".join(spelt)])
