"""The one exception that people, rather than programmers, are meant to read."""


class InputError(ValueError):
    """A mistake in what was given. The message is one line: the cause, then the remedy."""
