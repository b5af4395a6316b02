"""Helpers for errors, arrays, animation, handlers and files, which know nothing of lightning."""
