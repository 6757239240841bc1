"""Programs that the benchmarks start and time. A peer's runs in the peers' own environment."""
