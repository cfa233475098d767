"""The one exception that reaches users. What is wrong in their files is a finding instead."""


class UsageError(ValueError):
    """The request names nothing that exists."""
