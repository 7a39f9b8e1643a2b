"""Encoders and Thinc architectures."""
