"""What has been released keeps working. Add to these tests at a release, and never take from them.

They use public surfaces only, so each also passes on the release that it came with.
"""

import pytest

IMAGE = """\
name: shop
matrix:
  tier: [small, large]
  arch: [amd64, arm64]
base:
  path: base.img
config:
  os:
    hostname: shop
    packages:
      install: [curl, vim, tar]
"""
LARGE = """\
config:
  os:
    hostname:
      $set: shop-large
    selinux:
      mode: disabled
"""


@pytest.fixture
def shop(project):
    project.put("shop/image.yaml", IMAGE)
    project.put("shop/by-tier/large.yaml", LARGE)
    return project


@pytest.fixture
def agent(project):
    project.put("global/agents/coder.yaml", "image: coder\nrunner: docker\nenv:\n  API_TOKEN: made-up-value\n")
    project.put("app/.heretic/cli/coder.yaml", "extends: coder\nworkdir: /app\n")
    return project
