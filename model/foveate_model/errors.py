"""The errors that users see. Each message names the cause, the offending value and the remedy."""


class FoveateError(Exception):
    """Base of the errors that Foveate raises on purpose."""


class InputError(FoveateError, ValueError):
    """A file, an option or an objective is wrong."""


class WriteError(InputError):
    """A disk is full, or a folder cannot be written."""


class ToolError(FoveateError, RuntimeError):
    """An outside tool is missing or failed."""
