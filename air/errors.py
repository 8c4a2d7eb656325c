"""Errors that are meant to be read by the user."""


class InputError(ValueError):
    """Something in the user's files or settings is wrong. The message names it and the way out.

    The workflow and the ``air`` command print the message alone, with no traceback.
    """
