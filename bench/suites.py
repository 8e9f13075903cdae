"""Every suite, by name."""

from . import analysis, options, pursuit

SUITES = {suite.name: suite for suite in [*pursuit.SUITES, *options.SUITES, *analysis.SUITES]}
