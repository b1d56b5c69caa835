"""The processes that Ray has started for a test."""

from contextlib import suppress

import psutil


def command_of(process):
    """Empty for a process that has ended."""
    with suppress(psutil.NoSuchProcess):
        return " ".join(process.cmdline())
    return ""


def workers(kind="Worker"):
    return [child for child in psutil.Process().children(recursive=True) if f"ray::{kind}" in command_of(child)]
