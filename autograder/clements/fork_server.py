"""The server that forks workers for a process with threads imports this first, to start sooner."""

from clements.slow_imports import skip_slow_imports

skip_slow_imports()
