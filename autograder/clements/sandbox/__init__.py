"""Run students' code where it can do no harm.

| Job | In the judge's process | In the template and its forks |
|---|---|---|
| Launching | `starting`, `host`, `channel` | `template`, `launcher` |
| Limits | `usage` | `resources` |
| Isolation | `self_test` | `isolation`, `file_rules`, `call_rules`, `sitecustomize` |
| Telling what was refused | `refusals` | `refusals` |
| Running the code | | `child`, `shell`, `outputs`, `statements` |
| Helping the judge | | `dependencies`, `optional_imports`, `stand_ins` |
"""
