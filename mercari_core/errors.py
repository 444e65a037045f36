"""The exception for a user's mistake."""


class InputError(ValueError):
    """A mistake in what was given. The message is one line: the cause, then the remedy.

    Pages show only the message, so it names no command-line flag. `flag` names the one that
    applies the remedy, and becomes a note, which commands and tracebacks print.
    """

    def __init__(self, message: str, flag: str | None = None) -> None:
        super().__init__(message)
        if flag:
            self.add_note(f"Use {flag}.")
