"""Points, inputs and named mistakes for the fast-neighbors assignment.

The searches never receive the training rows, only `measure`, so the distances that they ask for
are all the work that they can do.
"""

import heapq
import math
import operator
from functools import partial

import numpy as np

from clements.authoring import Exercise, Value, call, reference
from clements_datasets import load_digits

ref = reference(__file__)


def points(rng, n, d):
    return rng.uniform(0, 50, size=(n, d)).round(3)


def grid_points(rng, n, d):
    """Small whole numbers, whose many ties are exact however a distance is computed."""
    return rng.integers(0, 5, size=(n, d)).astype(float)


def column(*values):
    return np.array(values, dtype=float)[:, None]


def look_up(distances, rows):
    return distances[np.array(list(rows), dtype=int)]


def measuring(*distances):
    return partial(look_up, np.array(distances, dtype=float))


def count_distances(search, index, key, measure):
    """Run a search, and count the rows that it measures."""
    measured = []

    def counting(rows):
        measured.extend(rows := list(rows))
        return measure(rows)

    return {"result": search(index, key, counting), "distances measured": len(measured)}


def in_order(rows, *arguments):
    return np.sort(np.ravel(rows))


closest = Exercise(ref.closest)


@closest.part(points=2, examples=[call([30, 12, 7], np.array([3.0, 2.0, 4.0]))])
def ordinary(rng):
    """One candidate is nearest."""
    for n in (1, 4, 7, 9):
        yield call((10 + rng.choice(90, n, replace=False)).tolist(), rng.uniform(1, 9, size=n))


@closest.part(
    points=1, examples=[call([8, 5, 3], np.array([1.0, 1.0, 2.0])), call([], np.array([]))]
)
def ties_and_no_candidates(rng):
    """Equally near candidates, or none at all."""
    for n in (3, 5, 6):
        rows, distances = rng.choice(90, n, replace=False), rng.uniform(3, 9, size=n)
        rows[:3] = np.sort(rows[:3])[[1, 0, 2]]
        distances[:3] = rng.integers(1, 3)
        yield call(rows.tolist(), distances)
    # There is only one empty list, so just the type sets this apart from the public example.
    yield call([], np.array([], dtype=int))


@closest.mistake
def position_returned(rows, distances):
    """The distance is right, but it comes with a position in the list of candidates. Which row
    of the training set is at that position?"""
    return (np.argmin(distances), min(distances)) if rows else (-1, math.inf)


@closest.mistake
def first_listed_wins(rows, distances):
    """Of equally near candidates, the one listed first wins here. The list need not be sorted:
    which one should win?"""
    return (rows[np.argmin(distances)], min(distances)) if rows else (-1, math.inf)


@closest.mistake
def pair_reversed(rows, distances):
    """The right two numbers are here, in the wrong order."""
    return min(zip(distances, rows, strict=True)) if rows else (-1, math.inf)


@closest.also_right
def closest_with_a_loop(rows, distances):
    best, least = -1, math.inf
    for row, distance in zip(rows, distances, strict=True):
        if distance < least or (distance == least and row < best):
            best, least = row, distance
    return [best, least]


shortlist = Exercise(ref.shortlist, view=in_order)


@shortlist.part(
    points=2,
    examples=[
        call(
            np.array([[0.0, 9.0], [50.0, 1.0], [2.0, 4.0], [60.0, 2.0], [1.0, 3.0]]),
            np.array([0.0, 0.0]),
            [1],
            2,
        )
    ],
)
def some_features(rng):
    """A few features out of several."""
    for m, size in ((1, 3), (2, 4), (3, 5), (2, 1)):
        features = (1 + rng.choice(5, m, replace=False)).tolist()
        yield call(points(rng, 14, 6), points(rng, 1, 6)[0], features, size)


@shortlist.part(
    points=1,
    examples=[
        call(np.resize([2.0, 2.0, 1.0, 1.0], (20, 1)), np.array([0.0]), [0], 1),
        call(column(3, 1), np.array([0.0]), [0], 5),
    ],
)
def ties_and_short_tables(rng):
    """Equal distances, whose order only a stable sort keeps, and fewer rows than were asked for."""
    for n, size in ((20, 3), (24, 6), (24, 11), (4, 9)):
        yield call(grid_points(rng, n, 3), grid_points(rng, 1, 3)[0], [int(rng.integers(3))], size)


@shortlist.mistake
def every_feature_used(X, query, features, size):
    """These rows are the nearest over all the features, which saves no work. Which columns
    should the comparison see?"""
    return ref.shortlist(X, query, list(range(len(query))), size)


@shortlist.mistake
def leading_features_used(X, query, features, size):
    """This compares the right number of columns, but starting from column 0. What do the entries
    of `features` mean?"""
    return ref.shortlist(X, query, list(range(len(features))), size)


@shortlist.mistake
def later_rows_listed(X, query, features, size):
    """Of equally near rows, the later ones make the list here. Which should?"""
    return [len(X) - 1 - row for row in ref.shortlist(X[::-1], query, features, size)]


@shortlist.also_right
def shortlist_with_lists(X, query, features, size):
    rough = [math.sqrt(sum((x[j] - query[j]) ** 2 for j in features)) for x in X]
    return sorted(heapq.nsmallest(size, range(len(X)), key=rough.__getitem__))


condense = Exercise(ref.condense, view=in_order)


def misread(X, y, kept, row):
    return row not in kept and y[kept[np.linalg.norm(X[kept] - X[row], axis=1).argmin()]] != y[row]


def hart(X, y, passes, arrange=sorted):
    kept = [0]
    for _ in range(passes):
        before = len(kept)
        for row in range(len(X)):
            if misread(X, y, arrange(kept), row):
                kept.append(row)
        if len(kept) == before:
            break
    return sorted(kept)


def condensing_in(rng, passes):
    """A call in which exactly this many passes keep something."""
    while True:
        X = points(rng, 14, 2)
        y = rng.choice(9, 3, replace=False)[np.digitize(X[:, 0], [17, 33])]
        if hart(X, y, passes - 1) != hart(X, y, passes) == ref.condense(X, y):
            return call(X, y)


@condense.part(points=2, examples=[call(column(0, 1, 9, 8, 2), np.array([0, 0, 1, 1, 0]))])
def one_pass(rng):
    """The first pass keeps all that is needed."""
    for _ in range(3):
        yield condensing_in(rng, 1)


@condense.part(points=2, examples=[call(column(0, 1, 4, 6), np.array([0, 0, 0, 1]))])
def several_passes(rng):
    """A row that was right in one pass is wrong in a later one."""
    for passes in (2, 2, 3):
        yield condensing_in(rng, passes)


@condense.part(
    points=1,
    examples=[
        call(column(0, 3, 1, 2), np.array([0, 0, 1, 1])),
        call(column(1, 1), np.array([0, 1])),
    ],
)
def ties_and_contradictions(rng):
    """Equal distances, and equal rows with different labels."""
    for _ in range(3):
        while True:
            X, y = grid_points(rng, 12, 2), rng.integers(0, 2, size=12)
            X[-1], y[-1] = X[0], 1 - y[0]
            if hart(X, y, len(X), arrange=list) != ref.condense(X, y):
                break
        yield call(X, y)


@condense.mistake
def stops_after_one_pass(X, y):
    """These are the rows kept by the first pass. Can keeping a row spoil the answer for a row
    that you have already passed?"""
    return hart(X, y, passes=1)


@condense.mistake
def kept_only_after_the_pass(X, y):
    """Each pass here judges every row by the rows kept before the pass began, so too many are
    kept. When should a newly kept row start to count?"""
    kept = [0]
    while wrong := [row for row in range(len(X)) if misread(X, y, kept, row)]:
        kept = sorted(kept + wrong)
    return kept


@condense.mistake
def ties_to_first_kept(X, y):
    """Equal distances go to the row that was kept first here. After the first pass, is that
    always the lowest row number?"""
    return hart(X, y, len(X), arrange=list)


@condense.also_right
def condense_with_a_set(X, y):
    kept, changed, X = {0}, True, X.tolist()
    while changed:
        changed = False
        for row in range(len(X)):
            _, nearest = min((math.dist(X[row], X[other]), other) for other in kept)
            if row not in kept and y[nearest] != y[row]:
                kept.add(row)
                changed = True
    return list(kept)


def leaves_in_order(tree, *arguments):
    if "rows" in tree:
        return {"rows": sorted(tree["rows"])}
    return {**tree, "left": leaves_in_order(tree["left"]), "right": leaves_in_order(tree["right"])}


kd_build = Exercise(ref.kd_build, view=leaves_in_order)


def node(feature, threshold, left, right):
    return {"feature": feature, "threshold": threshold, "left": left, "right": right}


def leaf(*rows):
    return {"rows": list(rows)}


def grow(X, rows, leaf_size, spread=np.ptp, cut=None, arrange=sorted):
    """Build a tree, with a choice of the steps that students get wrong."""
    if len(rows) <= leaf_size:
        return leaf(*rows)
    feature = np.argmax(spread(X[rows], axis=0))
    rows, half = sorted(arrange(rows), key=lambda row: X[row, feature]), len(rows) // 2
    values = X[rows, feature]
    sides = (grow(X, side, leaf_size, spread, cut, arrange) for side in (rows[:half], rows[half:]))
    return node(feature, cut(values) if cut else values[half - 1 : half + 1].mean(), *sides)


@kd_build.part(
    points=3,
    examples=[
        call(np.array([[0.0, 8.0], [1.0, 2.0], [2.0, 4.0]]), [0, 1, 2], 2),
        call(np.array([[0.0, 0.0], [1.0, 3.0], [8.0, 1.0], [9.0, 6.0]]), [0, 1, 2, 3], 1),
    ],
)
def distinct_values(rng):
    """No two rows share a value."""
    for n, d, leaf_size in ((3, 2, 3), (7, 2, 1), (11, 3, 2), (14, 2, 3)):
        rows = rng.choice(n + 2, n, replace=False).tolist()
        yield call(rng.uniform(0, 50, size=(n + 2, d)), rows, leaf_size)


@kd_build.part(points=1, examples=[call(np.array([[5.0, 1.0], [5.0, 1.0]]), [1, 0], 1)])
def repeated_values(rng):
    """Equal values, equal ranges and equal rows."""
    for n, leaf_size in ((6, 1), (9, 1), (12, 2)):
        X = grid_points(rng, n, 2)
        X[rng.choice(n, 4, replace=False)] = X[0]
        yield call(X, rng.permutation(n).tolist(), leaf_size)


@kd_build.mistake
def range_of_the_whole_table(X, rows, leaf_size):
    """Every node here cuts the feature that is widest in all of X, which makes thin slices.
    Whose range should decide?"""
    return grow(X, rows, leaf_size, spread=lambda _, axis: np.ptp(X, axis=axis))


@kd_build.mistake
def threshold_at_the_median(X, rows, leaf_size):
    """The threshold here is the median, which for an odd number of rows is a row's own value.
    Where does the docstring put it?"""
    return grow(X, rows, leaf_size, cut=np.median)


@kd_build.mistake
def equal_values_left_as_found(X, rows, leaf_size):
    """Rows with equal values stay in the order in which they arrived, which need not be the
    order of their row numbers. What should the sort do with a tie?"""
    return grow(X, rows, leaf_size, arrange=list)


@kd_build.also_right
def build_with_lists(X, rows, leaf_size):
    def build(rows):
        if len(rows) <= leaf_size:
            return {"rows": np.array(sorted(rows))}
        ranges = [max(X[r, j] for r in rows) - min(X[r, j] for r in rows) for j in range(len(X.T))]
        j, half = ranges.index(max(ranges)), len(rows) // 2
        values, rows = zip(*sorted((X[row, j], row) for row in rows), strict=True)
        return node(j, sum(values[half - 1 : half + 1]) / 2, build(rows[:half]), build(rows[half:]))

    return build(rows)


kd_query = Exercise(ref.kd_query)

TWO_LEAVES = node(0, 0.0, leaf(0), leaf(1))


def better(*pairs):
    return min(pairs, key=lambda pair: (pair[1], pair[0]))


def walk(tree, query, measure, cross, best=(-1, math.inf)):
    """Search the query's side of each node, and the other if cross(gap, best distance)."""
    if "rows" in tree:
        return better(best, ref.closest(tree["rows"], measure(tree["rows"])))
    gap = query[tree["feature"]] - tree["threshold"]
    near, far = ("left", "right") if gap <= 0 else ("right", "left")
    best = walk(tree[near], query, measure, cross, best)
    return walk(tree[far], query, measure, cross, best) if cross(gap, best[1]) else best


@kd_query.mistake
def never_looks_back(tree, query, measure):
    """This is the nearest row in the query's own leaf. What if the query is close to a wall?"""
    return walk(tree, query, measure, lambda gap, least: False)


@kd_query.mistake
def squared_gap_against_distance(tree, query, measure):
    """Sides that hold the answer are skipped, as happens when a squared gap is compared with a
    distance. Are both sides of your pruning test in the same units?"""
    return walk(tree, query, measure, lambda gap, least: gap**2 <= least)


@kd_query.mistake
def prunes_on_equality(tree, query, measure):
    """A side is skipped when its wall is exactly as far as the best row. Could a row on that
    wall still win?"""
    return walk(tree, query, measure, lambda gap, least: abs(gap) < least)


def walk_by_distance(tree, query, measure, replaces, best=(-1, math.inf)):
    """Prune rightly, but let a leaf's row become the best if replaces(its distance, the best's)."""
    if "rows" in tree:
        found = ref.closest(tree["rows"], measure(tree["rows"]))
        return found if replaces(found[1], best[1]) else best
    gap = query[tree["feature"]] - tree["threshold"]
    for side in ("left", "right") if gap <= 0 else ("right", "left"):
        best = walk_by_distance(tree[side], query, measure, replaces, best)
        if abs(gap) > best[1]:
            break
    return best


@kd_query.mistake
def first_found_wins(tree, query, measure):
    """Of equally near rows in different leaves, the one found first wins here. What should
    decide between a leaf's nearest row and the best so far when their distances are equal?"""
    return walk_by_distance(tree, query, measure, operator.lt)


@kd_query.mistake
def last_found_wins(tree, query, measure):
    """Of equally near rows in different leaves, the one found last wins here. What should
    decide between a leaf's nearest row and the best so far when their distances are equal?"""
    return walk_by_distance(tree, query, measure, operator.le)


@kd_query.mistake
def never_prunes(tree, query, measure):
    """The answers are right, but every row is measured. When can the other side of a node not
    possibly hold a nearer row?"""
    return walk(tree, query, measure, lambda gap, least: True)


@kd_query.mistake
def gap_keeps_its_sign(tree, query, measure):
    """The answers are right, but a right side is never skipped, however far to its left the
    query is. Can the distance to a wall be negative?"""
    return walk(tree, query, measure, lambda gap, least: gap <= least)


@kd_query.mistake
def best_not_passed_down(tree, query, measure):
    """The answers are right, but each subtree is searched as if nothing had been found yet.
    What does a recursive call need to know in order to prune?"""
    if "rows" in tree:
        return ref.closest(tree["rows"], measure(tree["rows"]))
    gap = query[tree["feature"]] - tree["threshold"]
    near, far = ("left", "right") if gap <= 0 else ("right", "left")
    best = best_not_passed_down(tree[near], query, measure)
    if abs(gap) <= best[1]:
        best = better(best, best_not_passed_down(tree[far], query, measure))
    return best


@kd_query.mistake
def always_left_first(tree, query, measure, best=(-1, math.inf)):
    """The answers are right, but the left side is always searched first. Pruning needs a good
    guess early: which side is likelier to hold one?"""
    if "rows" in tree:
        return better(best, ref.closest(tree["rows"], measure(tree["rows"])))
    best = always_left_first(tree["left"], query, measure, best)
    if tree["threshold"] - query[tree["feature"]] <= best[1]:
        best = always_left_first(tree["right"], query, measure, best)
    return best


def searches(rng, draw, n, leaf_size):
    """Endless (tree, query, measure) triples, from which a part picks the telling ones."""
    while True:
        X = draw(rng, n, 2)
        tree = ref.kd_build(X, list(range(n)), leaf_size)
        for query in draw(rng, 10, 2):
            yield tree, query, measuring(*np.linalg.norm(X - query, axis=1))


def fooling(candidates, *, wrong, right):
    """The first candidate that the search `wrong` gets wrong and the search `right` does not."""
    return next(c for c in candidates if wrong(*c) != ref.kd_query(*c) == right(*c))


@kd_query.part(
    points=3,
    examples=[
        call(TWO_LEAVES, np.array([-0.5]), measuring(4.5, 1.5)),
        call(TWO_LEAVES, np.array([3.0]), measuring(4.0, 6.0)),
        call(TWO_LEAVES, np.array([2.0]), measuring(2.25, 2.5)),
        call(TWO_LEAVES, np.array([-2.0]), measuring(2.5, 2.25)),
    ],
)
def exact_answer(rng):
    """The nearest row, in the query's own leaf or across a wall."""
    candidates = searches(rng, points, 16, 2)
    yield call(*next(candidates))
    yield call(*fooling(candidates, wrong=never_looks_back, right=squared_gap_against_distance))
    for _ in range(3):
        yield call(*fooling(candidates, wrong=squared_gap_against_distance, right=ref.kd_query))


@kd_query.part(
    points=1,
    examples=[
        call(TWO_LEAVES, np.array([1.0]), measuring(1.0, 1.0)),
        call(TWO_LEAVES, np.array([1.0]), measuring(2.0, 2.0)),
        call(TWO_LEAVES, np.array([-1.0]), measuring(2.0, 2.0)),
        call(node(0, 5.0, leaf(1), leaf(0)), np.array([3.0]), measuring(2.0, 2.0)),
        call(node(0, 5.0, leaf(0), leaf(1)), np.array([5.5]), measuring(0.5, 0.5)),
        call(node(1, 5.0, leaf(1), leaf(0)), np.array([0.0, 4.5]), measuring(0.5, 0.5)),
    ],
)
def equal_distances(rng):
    """Equally near rows lie in different leaves, and one may be exactly on a wall."""
    for n in (10, 12, 14):
        candidates = searches(rng, grid_points, n, 2)
        yield call(*fooling(candidates, wrong=prunes_on_equality, right=ref.kd_query))
    yield call(*fooling(candidates, wrong=first_found_wins, right=prunes_on_equality))
    yield call(*fooling(candidates, wrong=last_found_wins, right=first_found_wins))


def with_budget(search, tree, query, measure, budget):
    return count_distances(search, tree, query, measure)


def within_budget(outcome, tree, query, measure, budget):
    excess = max(0, outcome["distances measured"] - budget)
    return {"result": outcome["result"], "distances measured beyond the budget": excess}


@kd_query.part(
    points=2,
    driver=with_budget,
    view=within_budget,
    examples=[
        call(TWO_LEAVES, np.array([5.0]), measuring(9.0, 1.0), 1),
        call(TWO_LEAVES, np.array([-5.0]), measuring(1.0, 9.0), 1),
        call(
            node(0, 0.0, leaf(0), node(1, 5.0, leaf(1), leaf(2))),
            np.array([-2.0, 0.0]),
            measuring(3.0, 10.0, 12.0),
            2,
        ),
        call(  # What is found across the first wall spares a look across the second.
            node(0, 0.0, node(1, 0.0, leaf(0), leaf(1)), leaf(2)),
            np.array([-3.0, -2.0]),
            measuring(9.0, 2.5, 4.0),
            2,
        ),
        call(TWO_LEAVES, np.array([0.5]), measuring(1.0, 0.375), 1),
        call(TWO_LEAVES, np.array([2.0, 0.0]), measuring(2.25, 2.5), 2),
    ],
)
def work(rng):
    """No more distances than the docstring's search measures: the budget that ends each call."""
    rivals = (
        ref.kd_query,
        best_not_passed_down,
        gap_keeps_its_sign,
        always_left_first,
        never_prunes,
    )
    for n in (24, 28, 32):
        for candidate in searches(rng, points, n, 2):
            counts = [count_distances(rival, *candidate)["distances measured"] for rival in rivals]
            if len(set(counts)) == len(rivals):
                yield call(*candidate, counts[0])
                break


@kd_query.also_right
def nearest_box_first(tree, query, measure):
    best, queue = (-1, math.inf), [(0.0, [], tree)]
    while queue and queue[0][0] <= best[1]:
        bound, path, tree = heapq.heappop(queue)
        if "rows" in tree:
            best = better(best, *((row, measure([row])[0]) for row in tree["rows"]))
        else:
            gap = query[tree["feature"]] - tree["threshold"]
            heapq.heappush(queue, (max(bound, gap), [*path, 0], tree["left"]))
            heapq.heappush(queue, (max(bound, -gap), [*path, 1], tree["right"]))
    return best


distance_contrast = Exercise(ref.distance_contrast)


@distance_contrast.part(
    points=2, examples=[call(np.array([[1.0, 3.0], [4.0, 5.0], [4.0, 1.0]]), np.array([1.0, 1.0]))]
)
def new_query(rng):
    """A query that is not among the rows."""
    for n, d in ((4, 2), (7, 3), (6, 10)):
        scale = 0.01 if d == 3 else 1  # However near a row is, it counts.
        yield call(scale * points(rng, n, d), scale * points(rng, 1, d)[0])


@distance_contrast.part(
    points=1,
    examples=[call(column(3, 1, 6), np.array([1.0])), call(column(1, 3, 1, 9), np.array([1.0]))],
)
def query_among_the_rows(rng):
    """One or more rows equal the query."""
    for copies in (1, 2, 3):
        X = np.column_stack([rng.choice(40, 8, replace=False), grid_points(rng, 8, 2)])
        X[:copies] = X[0]
        yield call(rng.permutation(X), X[0])


def nonzero_distances(X, query):
    return [math.dist(x, query) for x in X if (x != query).any()]


@distance_contrast.mistake
def squared_distances(X, query):
    """This is the contrast of the squared distances. A square root never changes which row is
    nearest, but does it change a ratio?"""
    squared = np.square(nonzero_distances(X, query))
    return (squared.max() - squared.min()) / squared.min()


@distance_contrast.mistake
def relative_to_the_farthest(X, query):
    """This divides by the farthest distance, so it can never exceed 1. Which distance is the
    yardstick?"""
    distances = nonzero_distances(X, query)
    return (max(distances) - min(distances)) / max(distances)


@distance_contrast.mistake
def query_is_its_own_neighbor(X, query):
    """When a row equals the query, the nearest distance is 0 and you divide by it. What does
    the docstring say about such rows?"""
    distances = np.linalg.norm(X - query, axis=1)
    return (distances.max() - distances.min()) / distances.min()


@distance_contrast.mistake
def only_one_copy_left_out(X, query):
    """One row equal to the query is left out, but with a second you still divide by 0. How many
    such rows can there be?"""
    distances = np.sort(np.linalg.norm(X - query, axis=1))
    nearest = distances[0] or distances[1]
    return (distances[-1] - nearest) / nearest


@distance_contrast.also_right
def contrast_with_lists(X, query):
    distances = sorted(nonzero_distances(X, query))
    return distances[-1] / distances[0] - 1


hash_codes = Exercise(ref.hash_codes)


@hash_codes.part(
    points=2,
    examples=[
        call(np.array([[1.0, 1.0], [-1.0, 3.0], [1.0, 3.0]]), np.eye(2), np.array([0.0, -2.0]))
    ],
)
def random_hyperplanes(rng):
    """From 2 to 16 hyperplanes."""
    for d, bits in ((3, 2), (2, 5), (4, 16)):
        yield call(rng.normal(size=(7, d)), rng.normal(size=(bits, d)), rng.normal(size=bits))


@hash_codes.part(points=1, examples=[call(column(1, 2, 3), np.array([[1.0]]), np.array([-2.0]))])
def on_the_hyperplane(rng):
    """One hyperplane, with a row exactly on it."""
    for n in (5, 6, 8):
        X, W = grid_points(rng, n, 2), rng.choice([-2.0, -1.0, 1.0, 3.0], size=(1, 2))
        yield call(X, W, -W @ X[rng.integers(n)])


@hash_codes.mistake
def bits_in_reverse(X, W, b):
    """The bits are right but in reverse order. Which hyperplane is worth 1?"""
    return ref.hash_codes(X, W[::-1], b[::-1])


@hash_codes.mistake
def bits_counted(X, W, b):
    """This counts the bits that are set, so rows on different sides can share a code. What is
    each bit worth in a binary number?"""
    return (X @ W.T + b >= 0).sum(axis=1)


@hash_codes.mistake
def offsets_ignored(X, W, b):
    """These hyperplanes all pass through the origin. What moves them to the middle of the data?"""
    return (X @ W.T >= 0) @ 2 ** np.arange(len(b))


@hash_codes.mistake
def zero_clears_the_bit(X, W, b):
    """A row exactly on a hyperplane gets the bit 0 here. Which side does a score of 0 join?"""
    return (X @ W.T + b > 0) @ 2 ** np.arange(len(b))


@hash_codes.also_right
def codes_with_loops(X, W, b):
    return [sum(1 << j for j, w in enumerate(W) if sum(w * x) + b[j] >= 0) for x in X]


hash_query = Exercise(ref.hash_query)

TABLES = [{0: [0, 1], 3: [2]}, {1: [0], 2: [1, 2]}]


def lookup_won_by(rng, winner):
    """Three tables, codes and a measure. The nearest candidate is in table `winner` alone."""
    while True:
        row_codes, distances = rng.integers(0, 4, size=(3, 12)), rng.uniform(1, 9, size=12).round(4)
        tables = [{int(c): np.flatnonzero(t == c).tolist() for c in t} for t in row_codes]
        codes = row_codes[:, rng.integers(12)].tolist()  # One row is then in all three buckets.
        row, _ = ref.hash_query(tables, codes, measuring(*distances))
        if np.flatnonzero(row_codes[:, row] == codes).tolist() == [winner]:
            return tables, codes, measuring(*distances)


@hash_query.part(
    points=2,
    examples=[
        call(TABLES, [3, 2], measuring(0.5, 1.0, 2.0)),
        call(TABLES, [3, 1], measuring(0.5, 1.0, 2.0)),
    ],
)
def pooled_buckets(rng):
    """The nearest candidate may come from any table."""
    for winner in (0, 1, 2):
        yield call(*lookup_won_by(rng, winner))


@hash_query.part(
    points=1,
    examples=[
        call(TABLES, [1, 2], measuring(0.5, 1.0, 2.0)),
        call(TABLES, [1, 0], measuring(0.5, 1.0, 2.0)),
    ],
)
def empty_buckets(rng):
    """Some or all of the query's codes are missing from their tables."""
    for missing in ([0], [0, 1], [0, 1, 2]):
        tables, codes, measure = lookup_won_by(rng, 2)
        yield call(tables, [4 + t if t in missing else c for t, c in enumerate(codes)], measure)


@hash_query.part(
    points=1, driver=count_distances, examples=[call(TABLES, [0, 2], measuring(3.0, 1.0, 2.0))]
)
def each_row_once(rng):
    """A row that is in several of the query's buckets is measured once."""
    for winner in (0, 1, 2):
        yield call(*lookup_won_by(rng, winner))


def buckets(tables, codes):
    return [table.get(code, []) for table, code in zip(tables, codes, strict=True)]


def among(rows, measure):
    return ref.closest(list(rows), measure(list(rows)))


@hash_query.mistake
def first_table_only(tables, codes, measure):
    """This is the nearest row in the first table's bucket. What are the other tables for?"""
    return among(tables[0].get(codes[0], []), measure)


@hash_query.mistake
def must_be_in_every_bucket(tables, codes, measure):
    """Only rows that share the query's bucket in every table are considered, so more tables mean
    fewer candidates. How many shared buckets should be enough?"""
    return among(set.intersection(*map(set, buckets(tables, codes))), measure)


@hash_query.mistake
def missing_code_raises(tables, codes, measure):
    """Your search fails when a table has no entry for the query's code. No training row need
    have that code: what should such a table contribute?"""
    return among({row for t, code in enumerate(codes) for row in tables[t][code]}, measure)


@hash_query.mistake
def gives_up_at_an_empty_bucket(tables, codes, measure):
    """Your search finds nothing when the first table has no entry for the query's code. Could
    another table still offer a candidate?"""
    return ref.hash_query(tables, codes, measure) if all(buckets(tables, codes)) else (-1, math.inf)


@hash_query.mistake
def rows_measured_again(tables, codes, measure):
    """The answer is right, but a row is measured once for each bucket that holds it. How could
    you pool the candidates before paying for any?"""
    return better(*(among(bucket, measure) for bucket in buckets(tables, codes)))


@hash_query.also_right
def query_with_loops(tables, codes, measure):
    best, seen = (-1, math.inf), []
    for bucket in buckets(tables, codes):
        for row in bucket:
            if row not in seen:
                seen.append(row)
                best = better(best, (row, measure([row])[0]))
    return best


cheapest_index = Value(ref.cheapest_index, points=3)


def settings_tried(stored, sought, planes_W, planes_b):
    """For each setting: [B, T, hits], and the mean number of distances measured."""
    distances = (stored**2).sum(axis=1) - 2 * sought.astype(float) @ stored.T
    nearest = distances == distances.min(axis=1, keepdims=True)
    stored_sides, sought_sides = (X @ planes_W.transpose(0, 2, 1) for X in (stored, sought))
    for bits in (4, 6, 8, 10):
        shared = np.zeros(distances.shape, dtype=bool)
        for t in range(10):
            ours, theirs = (
                (sides[t, :, :bits] >= -planes_b[t, :bits]) @ 2 ** np.arange(bits)
                for sides in (sought_sides, stored_sides)
            )
            shared |= ours[:, None] == theirs
            hits = np.sum((nearest & shared).any(axis=1))
            yield [bits, t + 1, hits], np.count_nonzero(shared) / 100


def cheapest(data, cost):
    """`cost` is a function of B, T and the distances measured."""
    tried = settings_tried(*data)
    return min((cost(*found[:2], work), found) for found, work in tried if found[2] >= 85)[1]


@cheapest_index.data
def digits_and_hyperplanes(rng):
    """Drawn again until some setting has enough hits, and one alone is the cheapest."""
    digits = load_digits()
    while True:
        X = digits.X[rng.choice(len(digits.X), 900, replace=False)].astype(np.int16)
        W = rng.normal(size=(10, 10, 64))
        data = X[:800], X[800:], W, -W @ X[:800].mean(axis=0)
        tried = settings_tried(*data)
        costs = sorted(work + B * T for (B, T, hits), work in tried if hits >= 85)
        if len(costs) > 1 and costs[1] - costs[0] > 1:
            return call(*data)


@cheapest_index.mistake
def fewest_hyperplanes(stored, sought, planes_W, planes_b):
    """That setting has enough hits, and the least hashing. What else does a search pay for?"""
    data = stored, sought, planes_W, planes_b
    return cheapest(data, lambda B, T, measured: B * T)


@cheapest_index.mistake
def most_hits(stored, sought, planes_W, planes_b):
    """That setting has the most hits. How many were needed, and what decides among the settings
    that have them?"""
    data = stored, sought, planes_W, planes_b
    return max((found for found, _ in settings_tried(*data)), key=lambda found: found[2])


@cheapest_index.also_right
def any_equally_near_row_is_a_hit(stored, sought, planes_W, planes_b):
    data = stored, sought, planes_W, planes_b
    return cheapest(data, lambda B, T, measured: measured + B * T)
