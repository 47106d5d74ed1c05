"""Distributions of rain, shared by training and serving."""

from nordrain.distributions.bernoulli_gamma import BernoulliGamma
from nordrain.distributions.tables import MAX_SHAPE, MIN_SHAPE

__all__ = ["MAX_SHAPE", "MIN_SHAPE", "BernoulliGamma"]
