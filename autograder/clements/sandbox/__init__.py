"""Run untrusted code. `host` is the judge's end; the rest runs in the template and its children."""
