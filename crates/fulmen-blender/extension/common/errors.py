"""Failures that the artist can mend. The extension reports them in one line, and never as a traceback."""

import traceback


class FulmenError(Exception):
    """A failure whose text is written for the artist."""


# The exceptions that are caught and reported. Any other is a fault in the extension.
EXPECTED = (FulmenError, OSError)


def explain(error: Exception) -> str:
    """The line to show for one of the `EXPECTED` exceptions."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


def explain_any(error: Exception) -> str:
    """The line to show for any exception. One that is a fault in the extension is printed in full too."""
    if isinstance(error, EXPECTED):
        return explain(error)
    traceback.print_exception(error)
    return f"A fault in the extension: {error!r}. The console has the details"
