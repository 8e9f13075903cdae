"""Every suite, by name."""

from . import pursuit

SUITES = {suite.name: suite for suite in pursuit.SUITES}
