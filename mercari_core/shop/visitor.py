"""A hosted visitor's shop: kept by their browser, and in memory while they are here."""

import base64
import io
from collections.abc import Callable, Mapping
from typing import Any

from mercari_core.data.options import HOSTED
from mercari_core.errors import InputError
from mercari_core.shop.changes import Change, pack, unpack
from mercari_core.shop.history import Shop
from mercari_core.shop.store import ShopStore

# Overlapping exports count each time. All of it lies in memory that visitors share.
MAX_ROWS = 200_000
# Streamlit closes the connection on a message over 25 MB. The first is small, as a reloaded page
# finds its shop still on the server.
FIRST_CHARACTERS, MOST_CHARACTERS = 200_000, 4_000_000


class VisitorStore(ShopStore):
    """The browser's list of changes is the truth, but for writes that it has yet to confirm.

    Changes never alter and every message can be repeated, so none is lost with a connection.
    """

    limits = HOSTED

    def __init__(self) -> None:
        self.refusal: str | None = None  # The browser's reason for not saving.
        self.has_arrived = False  # Whether the browser has once sent all that it holds.
        self._shop = Shop()
        self._begun: dict[str, str] = {}  # The start of a change that takes several messages.
        self._unsaved: dict[str, str] = {}
        self._undeleted: set[str] = set()
        self._unread: set[str] = set()

    @property
    def shop(self) -> Shop:
        """The shop as it stands now."""
        return self._shop

    @property
    def problem(self) -> str | None:
        """Why the browser's copy differs from this one."""
        if self.refusal:
            return (
                f"This browser could not save your shop ({self.refusal}), so the latest changes "
                "will be lost when you leave. Download a backup from My shop."
            )
        if self._unread:
            return "Part of the shop in this browser could not be read, and is left out."
        return None

    @property
    def message(self) -> dict[str, Any]:
        """For the browser: the changes to `put` and `drop`, and what it has yet to send."""
        known = {change.id for change in self._shop.log} | self._unread
        is_first = not (self.has_arrived or known or self._begun)
        return {
            "put": dict(self._unsaved),
            "drop": sorted(self._undeleted),
            "known": sorted(known),
            "begun": {id: len(text) for id, text in self._begun.items()},
            "most": FIRST_CHARACTERS if is_first else MOST_CHARACTERS,
            "awaited": not self.has_arrived,
        }

    def receive(self, reply: Mapping[str, Any]) -> None:
        """From the browser: the `ids` it holds and `pieces` of those not known here, or an `error`.

        A piece is a change's id, where in its text the piece starts, the piece, and if it ends it.
        """
        if error := reply.get("error"):
            self.refusal = "no room left" if error == "QuotaExceededError" else str(error)[:60]
            self.has_arrived = True
            return
        held = set(reply["ids"])
        self._unsaved = {id: text for id, text in self._unsaved.items() if id not in held}
        self._undeleted &= held
        self._unread &= held
        self._begun = {id: text for id, text in self._begun.items() if id in held}
        kept = {c.id: c for c in self._shop.log if c.id in held or c.id in self._unsaved}
        rows = sum(change.rows for change in kept.values())
        for id, start, piece, is_last in reply["pieces"]:
            if id in kept or id in self._undeleted or start != len(self._begun.get(id, "")):
                continue  # It was sent twice.
            text = self._begun.pop(id, "") + piece
            if not is_last and len(text) < self.limits.unpacked_bytes:
                self._begun[id] = text
            elif rows <= MAX_ROWS and (change := self._decoded(id, text)):
                kept[id], rows = change, rows + change.rows
            else:
                self._unread.add(id)
        if kept.keys() != {change.id for change in self._shop.log}:
            self._shop = Shop(kept.values(), self._shop)
        self.has_arrived |= held <= kept.keys() | self._unread | self._undeleted
        self.refusal = None

    def delete_everything(self) -> None:
        """Forget all sales, stock and settings, and whatever could not be read."""
        super().delete_everything()
        self._undeleted |= self._unread
        self._unread = set()

    def _update(self, edit: Callable[[Shop], Shop]) -> None:
        shop, before = edit(self._shop), {change.id for change in self._shop.log}
        if any(change.rows for change in shop.log if change.id not in before):
            shop = _within_limit(shop)
        after = {change.id: change for change in shop.log}
        new = after.keys() - before
        self._unsaved = {id: text for id, text in self._unsaved.items() if id in after}
        self._unsaved |= {id: base64.b64encode(pack([after[id]])).decode() for id in new}
        self._undeleted = (self._undeleted | before) - after.keys()
        self._shop = shop

    def _decoded(self, id: str, text: str) -> Change | None:
        try:
            [change] = unpack(io.BytesIO(base64.b64decode(text)), self.limits.unpacked_bytes)
        except (InputError, ValueError, TypeError):
            return None
        return change if change.id == id else None


def _within_limit(shop: Shop) -> Shop:
    """The shop, less as few of its oldest undone imports as will make it fit."""
    log, over = list(shop.log), sum(change.rows for change in shop.log) - MAX_ROWS
    if over <= 0:
        return shop
    for change in shop.undone:
        if over > 0 and change.rows:
            over -= change.rows
            log.remove(change)
            if change.pairs:  # Later imports may rely on them.
                log.append(Change(f"{change.id}p", change.at, change.name, pairs=change.pairs))
    if over > 0:
        raise InputError(
            f"A shop in the browser holds at most {MAX_ROWS:,} imported rows. Undo imports "
            "that later ones repeat, or run the app on your own computer."
        )
    return Shop(log, shop)
