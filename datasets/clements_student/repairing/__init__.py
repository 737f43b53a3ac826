"""Find the line of a bug, by searching for a small change that makes a function right.

`program` holds code as lines, `expressions`, `edits` and `rare_edits` make general changes to it,
and `fragments` makes changes out of right solutions where there are any. `bench` runs the result,
and `nearness` says how far off it is. `search` decides what to try, in the order that `leads`
gives. `honesty` rejects what only hides the student's code, and `places` says where a repair
differs from it.
"""
