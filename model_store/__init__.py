"""Versions of trained models: publish, promote, roll back."""

from model_store.errors import DamagedModel, ModelStoreError, PromotionRefused, UnknownModel
from model_store.manifest import Manifest
from model_store.store import SHIPPED, ModelStore

__all__ = [
    "SHIPPED",
    "DamagedModel",
    "Manifest",
    "ModelStore",
    "ModelStoreError",
    "PromotionRefused",
    "UnknownModel",
]
