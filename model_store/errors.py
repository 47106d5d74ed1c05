"""What the store refuses. The messages name no path, since a server may pass them on."""

from nordrain.errors import NordrainError


class ModelStoreError(NordrainError):
    """The store cannot do what was asked, and is as it was."""


class UnknownModel(ModelStoreError):
    """There is no such version."""


class DamagedModel(ModelStoreError):
    """A version, or the record of promotions, is not what was written."""


class PromotionRefused(ModelStoreError):
    """For a gate to raise, with its reason."""
