"""Every suite, by name."""

from . import analysis, learning, options, pursuit

SUITES = {
    suite.name: suite
    for suite in [*pursuit.SUITES, *options.SUITES, *learning.SUITES, *analysis.SUITES]
}
