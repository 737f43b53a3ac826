from itertools import combinations, permutations

import numpy as np

from clements.authoring import Exercise, Value, call, reference

ref = reference(__file__)


def seeded(seed):
    return np.random.default_rng(seed)


def fresh(rng):
    return seeded(int(rng.integers(2**32)))


def with_the_rest(n, folds):
    return [(np.setdiff1d(np.arange(n), fold), np.array(fold)) for fold in folds]


def listed(rows):
    if np.size(rows) and np.asarray(rows).dtype.kind not in "iu":
        raise TypeError("row numbers are integers")
    return sorted(np.asarray(rows).tolist())


def three_runs(splitter, *arguments):
    """Split twice with one seed and once with another, and watch the global generator."""
    *others, seed = arguments
    np.random.seed(seed)
    untouched = np.random.random()
    np.random.seed(seed)
    runs = [splitter(*others, np.random.default_rng(s)) for s in (seed, seed, seed + 1)]
    return {"runs": runs, "untouched": np.random.random() == untouched}


def looks_like_a_split(train, val, n):
    """Loose, so that a slip in the sizes does not cost the part on randomness as well."""
    rows = {*listed(train), *listed(val)}
    return 0 < len(val) < n and len(train) > 0 and rows <= set(range(n + 1)) and len(rows) > n / 2


def chance(held_out, untouched, is_split):
    first, again, other = held_out
    return {
        "it splits the rows": is_split,
        "the same seed gives the same split": first == again,
        "another seed gives another split": first != other,
        "np.random's global generator is left alone": untouched,
    }


def chance_in_a_split(result, n, *arguments):
    is_split = looks_like_a_split(*result["runs"][0], n)
    return chance([listed(val) for _, val in result["runs"]], result["untouched"], is_split)


def chance_in_folds(result, rows, *arguments):
    n = len(rows) if np.ndim(rows) else rows
    is_split = looks_like_a_split(*result["runs"][0][0], n)
    folds = [sorted(listed(val) for _, val in splits) for splits in result["runs"]]
    return chance(folds, result["untouched"], is_split)


def two_sides(split, n, n_val, rng):
    train, val = map(listed, split)
    return {
        "validation rows": len(val),
        "no row is repeated on one side": len(set(train)) + len(set(val)) == len(train + val),
        "no row is on both sides": not set(train) & set(val),
        "every row is used": set(train + val) == set(range(n)),
    }


holdout_split = Exercise(ref.holdout_split)


@holdout_split.part(
    points=2, examples=[call(6, 2, seeded(0)), call(9, 6, seeded(0))], view=two_sides
)
def partition(rng):
    """Each row is on exactly one side, and the sides have the right sizes."""
    for low, high in [(1, 2), (8, 14), (15, 20), (31, 39)]:
        yield call(int(rng.integers(41, 60)), int(rng.integers(low, high)), fresh(rng))


@holdout_split.part(points=1, examples=[call(30, 10, 1)], driver=three_runs, view=chance_in_a_split)
def random_rows(rng):
    """The split depends on rng, and on nothing else."""
    for n in (35, 40, 50):
        yield call(n, int(rng.integers(12, 20)), int(rng.integers(100, 2**31)))


@holdout_split.mistake
def drawn_with_replacement(n, n_val, rng):
    """Some rows appear more than once on the same side. Does your way of drawing put each row
    back before drawing the next?"""
    val = rng.choice(n, n_val)
    return np.setdiff1d(np.arange(n), val), val


@holdout_split.mistake
def sides_drawn_separately(n, n_val, rng):
    """The sizes are right, but some rows are on both sides and others on neither. Once val is
    drawn, is there any choice left for train?"""
    return rng.choice(n, n - n_val, replace=False), rng.choice(n, n_val, replace=False)


@holdout_split.mistake
def sides_swapped(n, n_val, rng):
    """The first array has n_val rows, and the second has the rest. Which side comes first?"""
    return ref.holdout_split(n, n_val, rng)[::-1]


@holdout_split.mistake
def same_rows_every_time(n, n_val, rng):
    """The same rows are held out whatever rng is. If the file were sorted by class, what might a
    fixed choice hold?"""
    return np.arange(n - n_val), np.arange(n - n_val, n)


@holdout_split.mistake
def global_generator(n, n_val, rng):
    """It draws from np.random's global generator, so the same seed does not give the same split.
    The argument rng has the methods you need."""
    rows = np.random.permutation(n)
    return rows[n_val:], rows[:n_val]


@holdout_split.mistake
def global_generator_reseeded(n, n_val, rng):
    """It resets np.random's global generator and gives the same split whatever rng is. The caller
    chooses the seed, and hands it to you as rng."""
    np.random.seed(42)
    rows = np.random.permutation(n)
    return rows[n_val:], rows[:n_val]


@holdout_split.also_right
def chosen_then_the_rest(n, n_val, rng):
    val = rng.choice(n, size=n_val, replace=False).tolist()
    return [[row for row in range(n) if row not in val], val]


def measurements(rng, n, d):
    """Columns on different scales."""
    return (rng.normal(size=(n, d)) * rng.uniform(1, 9, size=d) + 40 * np.arange(d)).round(2)


rescale = Exercise(ref.rescale)


@rescale.part(
    points=3,
    examples=[
        call(
            np.array([[0.0, 10.0], [4.0, 30.0], [1.0, 20.0]]), np.array([[2.0, 50.0], [3.0, 10.0]])
        )
    ],
)
def varied_columns(rng):
    """Some validation values lie outside the training range."""
    for n, m, d in [(5, 3, 2), (4, 2, 3), (7, 4, 3)]:
        X = measurements(rng, n + m, d)
        X[-1, 0] = X[:, 0].max() + rng.integers(1, 9)
        X[:, -1] -= X[:n, -1].max() * (n == 4)  # The greatest value may be 0.
        yield call(X[:n], X[n:])
    # One column starts at 0 and has a small range. The other is negative.
    X = np.column_stack([[0, *rng.uniform(0.1, 0.9, size=5)], rng.uniform(-9, -2, size=6)]).round(2)
    yield call(X[:4], X[4:])


@rescale.part(
    points=1,
    examples=[
        call(np.array([[0.0, 5.0], [2.0, 5.0]]), np.array([[1.0, 7.0], [2.0, 5.0]])),
        call(np.array([[-4.0, -5.0], [-2.0, -5.0]]), np.array([[0.0, 7.0], [-3.0, -5.0]])),
    ],
)
def constant_column(rng):
    """One column is constant in the training rows, and may not be in the validation rows."""
    for n, shift in [(3, 0), (4, 1), (6, -2)]:
        X_train = measurements(rng, n, 3)
        constant = rng.integers(3)
        X_train[:, constant] = rng.integers(1, 10) / 10
        X_val = rng.permutation(X_train)
        X_val[0, constant] += shift
        yield call(X_train, X_val)


@rescale.mistake
def range_of_all_rows(X_train, X_val):
    """The validation rows help to set the range, so they change the training rows. Could you do
    that with a patient who has not arrived yet?"""
    both, _ = ref.rescale(np.vstack([X_train, X_val]), X_val)
    return both[: len(X_train)], both[len(X_train) :]


@rescale.mistake
def each_by_its_own_range(X_train, X_val):
    """The validation rows are scaled by their own range, so the same measurement gets different
    values on the two sides. Both need one map."""
    return ref.rescale(X_train, X_train)[0], ref.rescale(X_val, X_val)[0]


@rescale.mistake
def one_range_for_all_columns(X_train, X_val):
    """One least and one greatest value serve the whole table. Each column has its own units:
    along which axis should you look?"""
    low, high = X_train.min(), X_train.max()
    return 2 * (X_train - low) / (high - low) - 1, 2 * (X_val - low) / (high - low) - 1


@rescale.mistake
def from_zero_to_one(X_train, X_val):
    """The training values run from 0 to 1. Where should the least of them land?"""
    varies = np.ptp(X_train, axis=0) > 0
    return tuple(varies * (X + 1) / 2 for X in ref.rescale(X_train, X_val))


@rescale.mistake
def validation_rows_clipped(X_train, X_val):
    """Validation values are cut off at -1 and 1. One that lies beyond the training range should
    land beyond them."""
    train, val = ref.rescale(X_train, X_val)
    return train, np.clip(val, -1, 1)


@rescale.mistake
def divides_by_zero_range(X_train, X_val):
    """A column that is constant in training comes out as NaN or infinity. What is its range, and
    what does the docstring ask for?"""
    low, span = X_train.min(axis=0), np.ptp(X_train, axis=0)
    return 2 * (X_train - low) / span - 1, 2 * (X_val - low) / span - 1


@rescale.mistake
def constant_column_not_zeroed(X_train, X_val):
    """A constant training column avoids the division by zero, but comes out as -1. It should be
    0, in the validation rows too."""
    low, span = X_train.min(axis=0), np.ptp(X_train, axis=0)
    span[span == 0] = 1
    return 2 * (X_train - low) / span - 1, 2 * (X_val - low) / span - 1


@rescale.also_right
def entry_by_entry(X_train, X_val):
    ranges = [(min(column), max(column)) for column in X_train.T]

    def mapped(row):
        pairs = zip(row, ranges, strict=True)
        return [
            (2 * x - low - high) / (high - low) if high > low else 0 for x, (low, high) in pairs
        ]

    return [mapped(row) for row in X_train], [mapped(row) for row in X_val]


def coverage(splits, n):
    sides = [(listed(train), listed(val)) for train, val in splits]
    every_row = list(range(n))
    return {
        "every row is held out exactly once": sorted(r for _, val in sides for r in val)
        == every_row,
        "train is all the rows outside val": all(sorted(t + v) == every_row for t, v in sides),
    }


def folds_of_rows(splits, n, k, rng):
    return {"fold sizes": sorted(len(val) for _, val in splits), **coverage(splits, n)}


k_fold = Exercise(ref.k_fold, view=folds_of_rows)


@k_fold.part(points=2, examples=[call(6, 3, seeded(0))])
def even_folds(rng):
    """k divides n."""
    for k in (2, 3, 5):
        yield call(k * int(rng.integers(4, 10)), k, fresh(rng))


@k_fold.part(points=1, examples=[call(8, 3, seeded(0))])
def leftover_rows(rng):
    """k does not divide n."""
    for k, leftover in [(2, 1), (4, 3), (7, 2)]:
        yield call(k * int(rng.integers(3, 8)) + leftover, k, fresh(rng))


@k_fold.part(points=1, examples=[call(24, 3, 1)], driver=three_runs, view=chance_in_folds)
def random_folds(rng):
    """The folds depend on rng, and on nothing else."""
    for k in (3, 4, 5):
        yield call(k * int(rng.integers(9, 13)), k, int(rng.integers(100, 2**31)))


@k_fold.mistake
def leftovers_never_held_out(n, k, rng):
    """When k does not divide n, the leftover rows are never held out. Some folds need one more
    row than the others."""
    rows, size = rng.permutation(n), n // k
    return with_the_rest(n, [rows[i * size : (i + 1) * size] for i in range(k)])


@k_fold.mistake
def leftovers_dropped(n, k, rng):
    """When k does not divide n, the leftover rows are dropped altogether. No row may be lost, so
    some folds need one more."""
    folds = rng.permutation(n)[: n - n % k].reshape(k, -1)
    return [(np.delete(folds, i, axis=0).ravel(), folds[i]) for i in range(k)]


@k_fold.mistake
def leftovers_in_one_fold(n, k, rng):
    """One fold takes all the leftover rows. Sizes may differ by at most one: share them out."""
    return with_the_rest(n, np.split(rng.permutation(n), n // k * np.arange(1, k)))


@k_fold.mistake
def insists_on_equal_folds(n, k, rng):
    """`np.split` insists on equal parts, and k need not divide n. Some folds need one more row
    than the others."""
    return with_the_rest(n, np.split(rng.permutation(n), k))


@k_fold.mistake
def shuffled_for_each_fold(n, k, rng):
    """The folds have the right sizes, but some rows are held out more than once and others never.
    How many times should the rows be shuffled?"""
    return with_the_rest(n, [np.array_split(rng.permutation(n), k)[i] for i in range(k)])


@k_fold.mistake
def same_folds_every_time(n, k, rng):
    """The folds are the same whatever rng is. If the file were sorted by class, what might a fixed
    fold hold?"""
    return with_the_rest(n, np.array_split(np.arange(n), k))


@k_fold.mistake
def folds_from_the_global_generator(n, k, rng):
    """It shuffles with np.random's global generator, so the same seed does not give the same
    folds. The argument rng has the methods you need."""
    return with_the_rest(n, np.array_split(np.random.permutation(n), k))


@k_fold.mistake
def fold_comes_first(n, k, rng):
    """Each pair trains on one fold and validates on all the others. Which side comes first?"""
    return [(val, train) for train, val in ref.k_fold(n, k, rng)]


@k_fold.also_right
def dealt_like_cards(n, k, rng):
    rows = list(range(n))
    rng.shuffle(rows)
    return [([row for row in rows if row not in rows[i::k]], rows[i::k]) for i in range(k)]


def above_every_negative(X_train, y_train, X_val, lam=0.0):
    """A toy model: 1 where the first feature, plus lam, exceeds that of every negative row."""
    X_train, y_train, X_val = map(np.asarray, (X_train, y_train, X_val))
    return (X_val[:, 0] + lam > X_train[y_train == 0, 0].max(initial=0)).astype(int)


def patients(rng, n):
    """The first feature is informative, but not perfectly."""
    y = rng.permutation(np.arange(n) % 2)
    return np.column_stack([rng.uniform(1, 6, size=n) + 3 * y, rng.normal(size=n)]).round(2), y


def by_hand(first_feature, y, folds):
    X = np.array(first_feature, dtype=float)[:, None]
    return above_every_negative, X, np.array(y), with_the_rest(len(y), folds)


def fold_errors(model, X, y, splits):
    return [np.mean(model(X[train], y[train], X[val]) != y[val]) for train, val in splits]


cross_validated_error = Exercise(ref.cross_validated_error)
SIX_PATIENTS = [1, 2, 3, 4, 5, 6], [0, 1, 0, 0, 0, 1]


@cross_validated_error.part(
    points=3, examples=[call(*by_hand(*SIX_PATIENTS, [[0, 1], [2, 3], [4, 5]]))]
)
def equal_folds(rng):
    """Folds of one size."""
    for n, k in [(15, 3), (20, 4), (21, 3), (25, 5)]:
        yield call(above_every_negative, *patients(rng, n), ref.k_fold(n, k, rng))


@cross_validated_error.part(
    points=1,
    examples=[
        call(*by_hand(*SIX_PATIENTS, [[1], [0, 2, 3, 4, 5]])),
        call(*by_hand(*SIX_PATIENTS, [])[:3], [(np.array([0, 1]), np.array([2, 3, 5]))]),
    ],
)
def any_splits(rng):
    """Validation sets of different sizes, or a single split that leaves some rows unused."""
    for n in (19, 23, 26):
        folds = np.split(rng.permutation(n), [3, 10])
        yield call(above_every_negative, *patients(rng, n), with_the_rest(n, folds))
    for n in (24, 30):
        X, y = patients(rng, n)
        rows = np.argsort(X[:, 0])  # Training on the unused rows too would raise the cutoff.
        yield call(above_every_negative, X, y, [(rows[:2], rows[3::2])])


@cross_validated_error.mistake
def trained_on_every_row(model, X, y, splits):
    """The model is trained on all the rows, the validation rows included. What may it see before
    it is tested?"""
    return np.mean([np.mean(model(X, y, X[val]) != y[val]) for _, val in splits])


@cross_validated_error.mistake
def training_error(model, X, y, splits):
    """This is the error on the rows that each model was trained on. Which rows should it
    predict?"""
    return np.mean(fold_errors(model, X, y, [(train, train) for train, _ in splits]))


@cross_validated_error.mistake
def accuracy_instead(model, X, y, splits):
    """This is the fraction predicted rightly. Return the error, which is lower for a better
    model."""
    return 1 - ref.cross_validated_error(model, X, y, splits)


@cross_validated_error.mistake
def last_split_only(model, X, y, splits):
    """This is the error of the last split alone. What becomes of the others?"""
    return fold_errors(model, X, y, splits)[-1]


@cross_validated_error.mistake
def rows_pooled(model, X, y, splits):
    """All the validation rows are pooled, so a larger split counts for more. That is a reasonable
    estimate too, but the docstring gives each split the same weight."""
    return np.average(fold_errors(model, X, y, splits), weights=[len(val) for _, val in splits])


@cross_validated_error.mistake
def trained_on_all_but_val(model, X, y, splits):
    """The model is trained on every row outside val. A split may leave some rows unused: which
    does it list for training?"""
    return np.mean(fold_errors(model, X, y, with_the_rest(len(y), [val for _, val in splits])))


@cross_validated_error.also_right
def running_total(model, X, y, splits):
    total = 0
    for train, val in splits:
        predicted = model([X[i] for i in train], [y[i] for i in train], [X[i] for i in val])
        total += sum(p != y[i] for p, i in zip(predicted, val, strict=True)) / len(val)
    return total / len(splits)


def in_order(splits, *sizes):
    """The splits as lists, sorted. A bare number stays one, since it would index differently."""
    pairs = [[listed(side) if np.ndim(side) else int(side) for side in pair] for pair in splits]
    return sorted(pairs, key=lambda pair: pair[::-1])


leave_one_out = Exercise(ref.leave_one_out, view=in_order)


@leave_one_out.part(points=2, examples=[call(3)])
def each_row_once(rng):
    """Each row is held out alone, once."""
    for n in rng.choice(np.arange(4, 14), size=3, replace=False):
        yield call(int(n))


@leave_one_out.mistake
def bare_row_number(n):
    """Each val is a bare number. X[3] has one dimension fewer than X, so val must be an array,
    even with one entry."""
    return [(np.delete(np.arange(n), row), row) for row in range(n)]


@leave_one_out.mistake
def row_stays_in_training(n):
    """The held-out row is still among the training rows. If you delete it, do you keep the array
    that comes back?"""
    return [(np.arange(n), np.array([row])) for row in range(n)]


@leave_one_out.mistake
def one_row_kept(n):
    """Each split trains on one row and validates on the rest. Which side comes first in a pair?"""
    return [(val, train) for train, val in ref.leave_one_out(n)]


@leave_one_out.also_right
def as_n_folds(n):
    return ref.k_fold(n, n, seeded(0))


@leave_one_out.also_right
def with_lists(n):
    return [[[other for other in range(n) if other != row], [row]] for row in range(n)]


def mean_gaps(X, y):
    return X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0)


def four_counts(X, y, merit=np.abs):
    """The experiment, in which the features of highest `merit(gap)` are kept."""

    def count(m, leaks):
        def model(X_train, y_train, X_val):
            gaps = mean_gaps(X, y) if leaks else mean_gaps(X_train, y_train)
            kept = np.sort(np.argpartition(-merit(gaps), m)[:m])
            return ref.kernel_model(X_train[:, kept], y_train, X_val[:, kept], 0.1)

        return round(len(y) * ref.cross_validated_error(model, X, y, ref.leave_one_out(len(y))))

    return [count(m, leaks) for m in (5, 20) for leaks in (True, False)]


errors_on_noise = Value(ref.errors_on_noise, points=3)


@errors_on_noise.data
def pure_noise(rng):
    """Noise on which the honest counts are near a half, and the leaky ones far below."""
    while True:
        genes, outcomes = rng.normal(size=(60, 200)), rng.permutation(np.arange(60) % 2)
        counts = four_counts(genes, outcomes)
        if max(counts[::2]) <= 18 and all(25 <= honest <= 37 for honest in counts[1::2]):
            return call(genes, outcomes)


@errors_on_noise.mistake
def one_direction_only(genes, outcomes):
    """These counts come from keeping only features that are higher in class 1. Is one that is much
    lower there any less useful?"""
    return four_counts(genes, outcomes, merit=lambda gaps: gaps)


@errors_on_noise.mistake
def smallest_gaps_kept(genes, outcomes):
    """These counts come from the features whose means are closest. Which end of `np.argsort` has
    the largest values?"""
    return four_counts(genes, outcomes, merit=lambda gaps: -np.abs(gaps))


@errors_on_noise.mistake
def selection_always_sees_everyone(genes, outcomes):
    """Both ways give the count of selecting from all 60 rows. Which rows may the second way see?"""
    return np.repeat(four_counts(genes, outcomes)[::2], 2)


@errors_on_noise.mistake
def right_predictions_counted(genes, outcomes):
    """These are the numbers of patients that are predicted rightly."""
    return [len(outcomes) - count for count in four_counts(genes, outcomes)]


@errors_on_noise.also_right
def with_selection_inside_the_model(genes, outcomes):
    return four_counts(genes, outcomes)


leave_p_out = Exercise(ref.leave_p_out, view=in_order)


@leave_p_out.part(points=2, examples=[call(3, 2), call(4, 2)])
def every_subset(rng):
    """Every set of p rows is held out once, for several values of p."""
    yield call(int(rng.integers(5, 8)), 2)
    yield call(5, int(rng.integers(3, 5)))
    yield call(int(rng.integers(3, 9)), 1)
    yield call(6, int(rng.choice([3, 5])))


@leave_p_out.mistake
def every_ordering(n, p):
    """The same set of rows is held out several times. Does the order within val make a different
    split?"""
    return with_the_rest(n, permutations(range(n), p))


@leave_p_out.mistake
def neighbors_only(n, p):
    """Only runs of neighboring rows are held out. The first row and the last should be held out
    together too."""
    return with_the_rest(n, [range(start, start + p) for start in range(n - p + 1)])


@leave_p_out.mistake
def p_rows_kept(n, p):
    """Each split trains on p rows. It should leave p rows out."""
    return ref.leave_p_out(n, n - p)


@leave_p_out.also_right
def from_the_training_side(n, p):
    return [
        (list(train), [row for row in range(n) if row not in train])
        for train in combinations(range(n), n - p)
    ]


def search(rng, lambdas, tied):
    """A search with several best values of λ, or with one that is at neither end of the list."""
    while True:
        # With four folds of four rows, every mean is exact and rounding cannot break a tie.
        arguments = above_every_negative, *patients(rng, 16), ref.k_fold(16, 4, rng), lambdas
        _, errors = ref.choose_lambda(*arguments)
        best = errors == errors.min()
        if (1 < best.sum() < len(best)) if tied else best.sum() == best[1:-1].sum() == 1:
            return call(*arguments)


def strengths(rng):
    """Their third decimal keeps the toy model's comparisons away from equality."""
    return (np.array([0.1, 0.8, 1.7, 4.0]) + rng.integers(20, size=4) / 100 + 0.005).round(3)


choose_lambda = Exercise(ref.choose_lambda)
FOUR_PATIENTS = by_hand([1, 4, 5, 3], [0, 1, 0, 1], [[0, 1], [2, 3]])


@choose_lambda.part(points=3, examples=[call(*FOUR_PATIENTS, np.array([0.5, 1.5, 4.5]))])
def one_best(rng):
    """One λ has a lower error than all the others."""
    for _ in range(3):
        yield search(rng, strengths(rng), tied=False)


@choose_lambda.part(points=1, examples=[call(*FOUR_PATIENTS, np.array([4.5, 1.5, 3.5, 2.5]))])
def equal_errors(rng):
    """Several values of λ share the least error, and lambdas may be in any order."""
    yield search(rng, strengths(rng), tied=True)
    yield search(rng, strengths(rng)[::-1].copy(), tied=True)
    yield search(rng, rng.permutation(strengths(rng)), tied=True)


@choose_lambda.mistake
def first_of_equals(model, X, y, splits, lambdas):
    """Among equal errors, it takes the λ that comes first in the list. Which of them gives the
    simplest model?"""
    _, errors = ref.choose_lambda(model, X, y, splits, lambdas)
    return lambdas[np.argmin(errors)], errors


@choose_lambda.mistake
def last_of_equals(model, X, y, splits, lambdas):
    """Among equal errors, it takes the λ that comes last in the list. Is that the largest, if the
    list is not sorted?"""
    _, errors = ref.choose_lambda(model, X, y, splits, lambdas)
    return lambdas[::-1][np.argmin(errors[::-1])], errors


@choose_lambda.mistake
def errors_reordered(model, X, y, splits, lambdas):
    """The errors come in order of rising λ. They should follow lambdas as it was given."""
    return ref.choose_lambda(model, X, y, splits, np.sort(lambdas))


@choose_lambda.mistake
def position_returned(model, X, y, splits, lambdas):
    """The first result is a position in the list. Return the λ that stands there."""
    _, errors = ref.choose_lambda(model, X, y, splits, lambdas)
    return np.argmin(errors), errors


@choose_lambda.mistake
def chosen_by_training_error(model, X, y, splits, lambdas):
    """These errors come from training on all the rows and predicting the same rows. That favors
    whichever λ memorizes best. What are the splits for?"""
    rows = np.arange(len(y))
    return ref.choose_lambda(model, X, y, [(rows, rows)], lambdas)


@choose_lambda.also_right
def sorted_by_error_then_strength(model, X, y, splits, lambdas):
    errors = []
    for lam in lambdas:
        wrong = [sum(model(X[t], y[t], X[v], lam=lam) != y[v]) / len(v) for t, v in splits]
        errors.append(sum(wrong) / len(wrong))
    return [-min(zip(errors, -lambdas, strict=True))[1], errors]


def folds_of_groups(splits, groups, k, rng):
    names = groups.tolist()
    sides = [[{names[int(row)] for row in side} for side in pair] for pair in splits]
    whole = not any(train & val for train, val in sides)
    return {
        "no group is on both sides": whole,
        # Left out once groups are broken up, when the counts would only describe the shuffle.
        "groups in each fold": sorted(len(val) for _, val in sides) if whole else None,
        **coverage(splits, len(groups)),
    }


def grouped(rng, names):
    """Shuffled rows in groups of one to four, of which at least half have several rows."""
    return rng.permutation(np.repeat(names, np.resize([3, 1, 4, 2], len(names))))


group_k_fold = Exercise(ref.group_k_fold, view=folds_of_groups)


@group_k_fold.part(points=2, examples=[call(np.array([0, 1, 0, 2, 1, 0, 3, 2]), 2, seeded(0))])
def numbered_groups(rng):
    """The groups are numbered 0, 1, 2, ..."""
    for k in (2, 3, 4):
        yield call(grouped(rng, np.arange(rng.integers(7, 13))), k, fresh(rng))


@group_k_fold.part(points=1, examples=[call(np.array([70, -3, 70, 12, -3, 70]), 3, seeded(0))])
def any_group_names(rng):
    """The groups are named by any integers."""
    for k in (2, 3, 5):
        names = rng.choice(np.r_[-50:0, 100:150], size=rng.integers(6, 12), replace=False)
        yield call(grouped(rng, names), k, fresh(rng))


@group_k_fold.part(
    points=1, examples=[call(np.arange(24) % 18, 3, 1)], driver=three_runs, view=chance_in_folds
)
def random_groups(rng):
    """The folds depend on rng, and on nothing else."""
    for k in (3, 4, 5):
        yield call(grouped(rng, np.arange(24)), k, int(rng.integers(100, 2**31)))


@group_k_fold.mistake
def rows_dealt(groups, k, rng):
    """Rows of one group end up on both sides of a split. What should be dealt into the folds, if
    not the rows?"""
    return ref.k_fold(len(groups), k, rng)


@group_k_fold.mistake
def positions_taken_for_names(groups, k, rng):
    """It works when the groups are numbered 0, 1, 2, ..., but otherwise holds no row out. A
    group's position among the distinct values is not its name."""
    folds = [fold for _, fold in ref.k_fold(len(np.unique(groups)), k, rng)]
    return with_the_rest(len(groups), [np.flatnonzero(np.isin(groups, fold)) for fold in folds])


@group_k_fold.mistake
def positions_on_both_sides(groups, k, rng):
    """It works when the groups are numbered 0, 1, 2, ..., but otherwise leaves both sides empty.
    A group's position among the distinct values is not its name."""
    splits = ref.k_fold(len(np.unique(groups)), k, rng)
    return [tuple(np.flatnonzero(np.isin(groups, side)) for side in pair) for pair in splits]


@group_k_fold.mistake
def same_groups_every_time(groups, k, rng):
    """The folds are the same whatever rng is. The groups should be dealt at random."""
    folds = np.array_split(np.unique(groups), k)
    return with_the_rest(len(groups), [np.flatnonzero(np.isin(groups, fold)) for fold in folds])


@group_k_fold.also_right
def fold_of_each_group(groups, k, rng):
    fold = {name: i % k for i, name in enumerate(rng.permutation(sorted(set(groups))))}
    rows = range(len(groups))
    return [
        ([r for r in rows if fold[groups[r]] != i], [r for r in rows if fold[groups[r]] == i])
        for i in range(k)
    ]
