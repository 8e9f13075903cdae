"""Every suite, by name."""

from . import analysis, learning, options, pursuit, sensing

SUITES = {
    suite.name: suite
    for suite in [
        *pursuit.SUITES,
        *options.SUITES,
        *learning.SUITES,
        *sensing.SUITES,
        *analysis.SUITES,
    ]
}
