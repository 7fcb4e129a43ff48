"""Getting one answer from a model: keys and addresses, providers, retries, kept answers, the DSPy engine."""
