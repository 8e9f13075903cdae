"""Slow, obvious NumPy versions of what the library computes. The bench checks answers by them."""
