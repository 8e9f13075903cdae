"""The benchmarks. `python -m bench.peers` races the peers; asv compares two commits."""
