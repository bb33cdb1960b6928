"""Errors whose message is meant for the user."""


class OsteolineError(ValueError):
    """Input that Osteoline cannot work with; the message names the cause."""


class AnatomyNotFoundError(OsteolineError):
    """The image does not show the anatomy that was asked for."""
