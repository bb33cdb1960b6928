"""Errors whose message is meant for the user."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class OsteolineError(ValueError):
    """Input that Osteoline cannot work with; the message names the cause."""


class AnatomyNotFoundError(OsteolineError):
    """The image does not show the anatomy that was asked for."""


def first_fault(error: "ValidationError") -> str:
    """Where in a file its first fault lies, and what it is."""
    fault = error.errors()[0]
    return f"{'.'.join(map(str, fault['loc'])) or 'its content'}: {fault['msg']}"
