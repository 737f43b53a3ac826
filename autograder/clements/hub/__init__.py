"""A course on JupyterHub: setting one up, checking one, and a safe use of nbgrader's exchange."""
