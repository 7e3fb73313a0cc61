"""Writing files so that nothing is lost. Every other package may import this one, which imports none."""
