"""The list of dialects. Adding a class to it is all that makes a new format known."""

from typing import Any

from merge_core.analysis.dialect import Dialect
from merge_core.dialects.compose.dialect import ComposeDialect
from merge_core.dialects.customizer.plain.dialect import PlainConfigDialect
from merge_core.dialects.heretic.dialect import HereticDialect
from merge_core.dialects.tailor.dialect import TailorDialect
from merge_core.dialects.team_config import TeamConfigDialect

DIALECTS: list[type[Dialect[Any]]] = [
    TailorDialect,
    HereticDialect,
    ComposeDialect,
    PlainConfigDialect,
    TeamConfigDialect,
]
