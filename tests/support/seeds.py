"""Splits the seeds or examples of a property test between the usual run and `pytest -m exhaustive`."""

import pytest
from hypothesis import settings


def seeds(usual, of):
    return [pytest.param(seed, marks=pytest.mark.exhaustive if seed >= usual else ()) for seed in range(of)]


def examples(count):
    """Give a Hypothesis test this many examples in the exhaustive run. The profile's own number is a percentage."""
    return settings(max_examples=count * settings().max_examples // 100)
