"""Errors whose message is meant for the user."""


class TracklensError(Exception):
    """Something that the user can put right. The message names the cause and is shown without a traceback."""


class InputError(TracklensError, ValueError):
    """A value that cannot be used, such as an empty box or an unknown parameter."""


class ModelUnavailableError(TracklensError):
    """A tracker's model can be neither found nor downloaded."""
