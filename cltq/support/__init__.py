"""Plumbing that every part uses: checks of arguments, files, and downloads."""

__version__ = "0.1.0"
