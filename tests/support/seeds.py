"""Splits the seeds of a property test between the usual run and `pytest -m exhaustive`."""

import pytest


def seeds(usual, of):
    return [pytest.param(seed, marks=pytest.mark.exhaustive if seed >= usual else ()) for seed in range(of)]
