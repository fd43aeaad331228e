"""The Python entry points. Programs import them from `disputa`."""
