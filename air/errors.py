"""Errors that are meant to be read by the user."""


class InputError(ValueError):
    """Something in the user's files or settings is wrong. The message names it and the way out.

    The workflow and the ``air`` command print the message alone, with no traceback.
    """


def raise_problems(problems: list[str]) -> None:
    if len(problems) == 1:
        raise InputError(problems[0])
    if problems:
        raise InputError("the config has several problems." + "".join(f"\n  - {line}" for line in problems))
