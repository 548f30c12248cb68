"""The exception for invalid user input, as distinct from a bug in this package."""


class InputError(ValueError):
    """A table, model, parameter, file or URL that cannot be used. The message is shown to the user as it is."""
