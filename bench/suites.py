"""Every suite, by name."""

from . import analysis, pursuit

SUITES = {suite.name: suite for suite in [*pursuit.SUITES, *analysis.SUITES]}
