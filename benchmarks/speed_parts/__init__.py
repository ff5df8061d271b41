"""The parts of benchmarks/speed.py. Each prints its own figures."""
