"""Every suite, by name."""

from . import analysis, everyday, interfaces, learning, options, pursuit, sensing

SUITES = {
    suite.name: suite
    for suite in [
        *pursuit.SUITES,
        *options.SUITES,
        *learning.SUITES,
        *sensing.SUITES,
        *interfaces.SUITES,
        *everyday.SUITES,
        *analysis.SUITES,
    ]
}
