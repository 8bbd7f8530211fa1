"""The five benchmarks and the protocol that they share."""
