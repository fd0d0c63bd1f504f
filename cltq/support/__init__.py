"""Plumbing that every part uses: checks of arguments, files, and downloads."""
