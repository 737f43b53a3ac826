"""Points, inputs and named mistakes for the nearest-neighbors assignment."""

import math
import statistics
from collections import Counter

import numpy as np

from clements.authoring import Challenge, Exercise, Value, call, reference
from clements_datasets import load_digits

ref = reference(__file__)

SHAPES = ((2, 5, 3), (4, 3, 2), (3, 6, 4))  # Queries, training rows, features.


def points(rng, n, d):
    return rng.normal(scale=3, size=(n, d)).round(3)


def pixels(rng, n, d):
    return rng.integers(0, 256, size=(n, d)).astype(np.uint8)


def differences(A, B):
    return A[:, None].astype(float) - B


def by_distance(X_train, X):
    return np.argsort(ref.euclidean_distances(X, X_train), axis=1, kind="stable")


def vote(labels):
    values, counts = np.unique(labels, return_counts=True)
    return values[counts.argmax()]


# Distances from the expanded square are only good to about 1e-7 of the largest row norm.
euclidean_distances = Exercise(ref.euclidean_distances, atol=1e-5)


@euclidean_distances.part(
    points=2,
    examples=[
        call(np.array([[0.0, 0.0], [3.0, 0.0]]), np.array([[3.0, 4.0], [0.0, 4.0], [1.5, 0.0]]))
    ],
)
def ordinary(rng):
    """Rows of floats."""
    for m, n, d in SHAPES:
        yield call(points(rng, m, d), points(rng, n, d))


def order(distances, A, B):
    return {"rows of B, nearest first": np.argsort(distances, axis=1, kind="stable")}


@euclidean_distances.part(
    points=1,
    view=order,
    examples=[call(np.array([[5]], np.uint8), np.array([[21], [3], [10]], np.uint8))],
)
def unsigned_pixels(rng):
    """Rows of uint8 pixels come out in the right order of distance."""
    for m, n, d in SHAPES:
        yield call(pixels(rng, m, d), pixels(rng, n + 2, d))


def near_zero(distances, A, B):
    # Which entries are NaN depends on the order of the sums, so only their presence is compared.
    return {"any NaN": bool(np.isnan(distances).any()), "is above 0.0001": np.abs(distances) > 1e-4}


@euclidean_distances.part(
    points=1,
    view=near_zero,
    examples=[
        call(np.array([[0.3]]), np.array([[0.300000001], [0.3], [2.0]])),
        call(
            np.array([[0.3, 4.0], [2.0, 1.5], [5.0, 6.0]]),
            np.array([[2.0, 1.500000001], [0.3, 4.0], [2.1, 1.5], [0.3, 4.000000001]]),
        ),
    ],
)
def nearly_equal(rng):
    """Equal and nearly equal rows are at a distance near zero."""
    # Enough rows that some expanded square falls below zero, in whatever order it is summed.
    for n in (36, 40):
        A = rng.uniform(1, 9, size=(n, 3))
        nudged = A + rng.normal(scale=1e-9, size=A.shape)
        yield call(A, rng.permutation(np.vstack([nudged, A[:2]])))


@euclidean_distances.mistake
def square_root_left_out(A, B):
    """These are squared distances. They rank neighbors correctly, but what are their units?"""
    return (differences(A, B) ** 2).sum(axis=2)


@euclidean_distances.mistake
def stray_square(A, B):
    """A coordinate is squared before the subtraction, so a point is not at distance 0 from
    itself. Some slides print the formula with a stray square: use the one in this notebook."""
    return np.sqrt((differences(A, B.astype(float) ** 2) ** 2).sum(axis=2))


@euclidean_distances.mistake
def root_before_sum(A, B):
    """This adds up the gaps along each axis, as if walking around the corner. In Pythagoras'
    theorem, which comes first, the sum or the square root?"""
    return np.sqrt(differences(A, B) ** 2).sum(axis=2)


@euclidean_distances.mistake
def pixels_wrap_around(A, B):
    """Floats work, but uint8 arithmetic wraps around: 0 - 16 is 240, and 16 squared is 0.
    What type do the arrays have when you subtract them?"""
    return np.sqrt(((A[:, None] - B) ** 2).sum(axis=2))


@euclidean_distances.mistake
def converted_after_subtracting(A, B):
    """Floats work, but in uint8 arithmetic 5 - 21 is 240, and converting the difference comes too
    late to repair it. What type do the arrays have when you subtract them?"""
    return np.linalg.norm(A[:, None] - B, axis=2)


@euclidean_distances.mistake
def converted_after_subtracting_the_query(A, B):
    """Floats work, but in uint8 arithmetic 3 - 5 is 254, and converting the difference comes too
    late to repair it. What type do the arrays have when you subtract them?"""
    return np.linalg.norm(B - A[:, None], axis=2)


@euclidean_distances.mistake
def coordinates_truncated(A, B):
    """The coordinates lose their fractional parts, so 1.5 counts as 1. Which type can hold both
    pixels and fractions?"""
    return ref.euclidean_distances(A.astype(int), B.astype(int))


@euclidean_distances.mistake
def square_below_zero(A, B):
    """Nearly equal rows give NaN. Rounding can leave an expanded square just below zero.
    What is the least that a squared distance can really be?"""
    A, B = A.astype(float), B.astype(float)
    return np.sqrt((A**2).sum(axis=1)[:, None] + (B**2).sum(axis=1) - 2 * A @ B.T)


@euclidean_distances.also_right
def euclidean_with_loops(A, B):
    return [[math.dist(a, b) for b in B.tolist()] for a in A.tolist()]


@euclidean_distances.also_right
def euclidean_by_broadcasting(A, B):
    return np.linalg.norm(differences(A, B), axis=2)


nearest_label = Exercise(ref.nearest_label)


@nearest_label.part(
    points=2, examples=[call(np.array([[4.0, 1.0, 2.0], [0.5, 5.0, 3.0]]), np.array([7, 8, 5]))]
)
def one_nearest(rng):
    """One training row is nearest to each query."""
    for m, n in ((3, 5), (6, 4), (5, 7)):
        yield call(rng.uniform(0, 9, size=(m, n)), rng.choice(np.arange(-9, 30), n, replace=False))


@nearest_label.part(
    points=1,
    examples=[
        call(np.array([[3.0, 1.0, 1.0]]), np.array([7, 8, 5])),
        # Long enough for a sort that is not stable to reorder equal distances.
        call(np.resize([2.0, 2.0, 1.0, 1.0], (1, 20)), np.arange(20) + 10),
    ],
)
def ties(rng):
    """Several training rows are equally near. If you sort, only a stable sort keeps their order."""
    for n in (5, 6, 8):
        distances = rng.integers(3, 9, size=(6, n)).astype(float)
        for row in distances:
            row[rng.choice(n, 3, replace=False)] = rng.integers(0, 3)
        yield call(distances, rng.choice(30, n, replace=False))
    # Long rows with many ties, so that a sort that is not stable cannot be lucky.
    yield call(rng.integers(1, 5, size=(16, 40)).astype(float), rng.permutation(40))


@nearest_label.mistake
def row_number_returned(distances, y_train):
    """These are the positions of the nearest training rows. What is known about each such row?"""
    return distances.argmin(axis=1)


@nearest_label.mistake
def farthest_row(distances, y_train):
    """These are the labels of the farthest rows. Does a large distance mean alike or unlike?"""
    return y_train[distances.argmax(axis=1)]


@nearest_label.mistake
def later_row_wins(distances, y_train):
    """Of equally near rows, the last one wins here. Should an equal distance replace the best
    so far?"""
    return y_train[::-1][distances[:, ::-1].argmin(axis=1)]


@nearest_label.also_right
def nearest_with_lists(distances, y_train):
    return [float(y_train[row.index(min(row))]) for row in distances.tolist()]


knn_classify = Exercise(ref.knn_classify)

LINE = np.array([[0.0], [1.0], [2.0], [3.0], [4.0]])


def clear_vote(rng, labels, k):
    """A call in which one label wins each vote outright, so that no tie rule is needed."""
    while True:
        X_train, X = points(rng, 15, 2), points(rng, 24, 2)
        y_train = rng.permutation(np.resize(labels, 15))
        neighbors = y_train[by_distance(X_train, X)[:, :k]]
        votes = np.sort((neighbors[:, :, None] == labels).sum(axis=1), axis=1)
        clear = X[votes[:, -1] > votes[:, -2]][:10]
        if len(clear) == 10 and len(set(ref.knn_classify(X_train, y_train, clear, k))) > 1:
            return call(X_train, y_train, clear, k)


@knn_classify.part(
    points=3,
    examples=[
        call(LINE, np.array([1, 0, 0, 2, 2]), np.array([[0.1], [3.8]]), 1),
        call(LINE, np.array([1, 0, 0, 2, 2]), np.array([[0.1], [3.8]]), 3),
    ],
)
def clear_winner(rng):
    """Labels 0, 1 and 2, with a clear winner of each vote."""
    for k in (1, 3, 5, 6):
        yield clear_vote(rng, np.arange(3), k)


@knn_classify.part(
    points=1, examples=[call(LINE, np.array([-1, -1, 7, 7, 7]), np.array([[0.1], [3.8]]), 3)]
)
def any_labels(rng):
    """Labels that are negative or far apart."""
    for k in (1, 3, 5):
        yield clear_vote(rng, np.array([rng.integers(-9, 0), rng.integers(3, 9), 40]), k)


@knn_classify.part(
    points=2,
    examples=[
        call(LINE[:3], np.array([1, 0, 2]), np.array([[0.0], [2.0]]), 2),
        call(LINE[:3], np.array([1, 0, 2]), np.array([[0.5], [1.5]]), 1),
        # A set lists 8 before 1.
        call(LINE[:2], np.array([8, 1]), np.array([[0.0], [1.0]]), 2),
        # Long enough for a sort that is not stable to reorder equal distances.
        call(
            np.resize([2.0, 2.0, 1.0, 1.0], (20, 1)),
            np.array([0, 0, 1] + [0] * 17),
            np.array([[0.0]]),
            1,
        ),
    ],
)
def tie_rules(rng):
    """Equal votes, and equal distances, whose order only a stable sort keeps."""
    for k in (1, 2, 3, 4):
        # Whole-number coordinates make the ties exact however the distance is computed.
        X_train, X = (rng.integers(0, 4, size=(n, 2)).astype(float) for n in (20, 12))
        yield call(X_train, rng.permutation(np.resize([0, 1, 2], 20)), X, k)
    labels = np.array([8 * rng.integers(1, 5), rng.integers(1, 8)])
    yield call(points(rng, 2, 2), labels, points(rng, 3, 2), 2)
    # Many ties and a label for each row, so that a sort that is not stable cannot be lucky.
    for k in (1, 2):
        X_train, X = (rng.integers(0, 3, size=(n, 2)).astype(float) for n in (40, 8))
        yield call(X_train, rng.permutation(40), X, k)


@knn_classify.mistake
def only_the_nearest(X_train, y_train, X, k):
    """These are the answers for k = 1, whatever k is. How many rows should get a vote?"""
    return ref.knn_classify(X_train, y_train, X, 1)


@knn_classify.mistake
def always_three(X_train, y_train, X, k):
    """These are the answers for k = 3, whatever k is. Where does your code use its argument?"""
    return ref.knn_classify(X_train, y_train, X, 3)


@knn_classify.mistake
def labels_averaged(X_train, y_train, X, k):
    """This is the rounded mean of the neighbors' labels. Labels are names: should votes for
    0 and 2 elect 1?"""
    return np.round(ref.knn_regress(X_train, y_train, X, k))


@knn_classify.mistake
def labels_as_positions(X_train, y_train, X, k):
    """Your vote works until a label is negative. A label cannot serve as a position in an array
    of counts. How else could you count the labels that occur?"""
    return [np.bincount(y_train[rows[:k]]).argmax() for rows in by_distance(X_train, X)]


@knn_classify.mistake
def position_returned(X_train, y_train, X, k):
    """This is the winner's position among the sorted labels, which is the label itself only
    when the labels are 0, 1, 2 and so on."""
    return np.searchsorted(np.unique(y_train), ref.knn_classify(X_train, y_train, X, k))


@knn_classify.mistake
def equal_votes_to_nearest(X_train, y_train, X, k):
    """Equal votes go to the label with the nearest row here. That is a sensible rule, but the
    docstring asks for another."""
    return [Counter(y_train[rows[:k]]).most_common(1)[0][0] for rows in by_distance(X_train, X)]


@knn_classify.mistake
def later_rows_vote(X_train, y_train, X, k):
    """Of equally distant training rows, the later ones get the vote here. Which should?"""
    return ref.knn_classify(X_train[::-1], y_train[::-1], X, k)


@knn_classify.also_right
def classify_with_loops(X_train, y_train, X, k):
    predictions = []
    for x in X:
        ranked = sorted((sum((x - row) ** 2), i) for i, row in enumerate(X_train))
        labels = [y_train[i] for _, i in ranked[:k]]
        predictions.append(min(statistics.multimode(labels)))
    return predictions


@knn_classify.also_right
def classify_with_unique(X_train, y_train, X, k):
    return np.array([vote(y_train[rows[:k]]) for rows in by_distance(X_train, X)], dtype=float)


def mislabeled(rng, y, count):
    """A copy of y in which that many digits are replaced by another."""
    y, spoiled = y.copy(), rng.choice(len(y), count, replace=False)
    y[spoiled] = (y[spoiled] + rng.integers(1, 10, size=count)) % 10
    return y


k_and_errors = Value(ref.k_and_errors, points=2)

ODD = range(1, 26, 2)


@k_and_errors.data
def noisy_digits(rng):
    digits = load_digits()
    rows = rng.choice(len(digits.X), 700, replace=False)
    X, y = digits.X[rows].astype(np.int16), digits.y[rows]
    return call(X[:400], mislabeled(rng, y[:400], 120), X[400:], y[400:])


def errors_by_k(X_train, y_train, X, y):
    """The errors at each odd k, from a running count of the votes."""
    votes = np.eye(10, dtype=int)[y_train[by_distance(X_train, X)[:, :25]]].cumsum(axis=1)
    return np.sum(votes[:, ::2].argmax(axis=2) != y[:, None], axis=0)


@k_and_errors.mistake
def training_error(noisy_X, noisy_y, held_X, held_y):
    """That is the result on the training rows, where each digit is its own nearest neighbor.
    Which rows should judge k?"""
    return [1, 0]


@k_and_errors.mistake
def roles_exchanged(noisy_X, noisy_y, held_X, held_y):
    """That is the result when the validation digits vote on the noisy ones. Which rows are the
    training set?"""
    errors = errors_by_k(held_X, held_y, noisy_X, noisy_y)
    return [ODD[errors.argmin()], errors.min()]


@k_and_errors.mistake
def position_for_k(noisy_X, noisy_y, held_X, held_y):
    """The count is right, but the first number is a position in the list of odd numbers. Which k
    stands there?"""
    errors = errors_by_k(noisy_X, noisy_y, held_X, held_y)
    return [errors.argmin(), errors.min()]


@k_and_errors.also_right
def sorting_once(noisy_X, noisy_y, held_X, held_y):
    errors = errors_by_k(noisy_X, noisy_y, held_X, held_y)
    return [ODD[errors.argmin()], errors.min()]


standardize = Exercise(ref.standardize)


def guarded_deviation(X, ddof=0):
    return np.where(np.ptp(X, axis=0) == 0, 1.0, X.std(axis=0, ddof=ddof))


@standardize.part(
    points=3,
    examples=[
        call(np.array([[0.0, 10.0], [2.0, 30.0]]), np.array([[4.0, 20.0], [1.0, 0.0], [0.0, 50.0]]))
    ],
)
def different_scales(rng):
    """Columns on different scales."""
    for m, n, d in [*SHAPES, (3, 2, 2)]:
        scale, center = rng.uniform(0.5, 20, size=d), rng.uniform(-50, 50, size=d)
        yield call(points(rng, n, d) * scale + center, points(rng, m, d) * scale + center)


def constant_columns(result, X_train, X):
    constant = (X_train == X_train[0]).all(axis=0)
    result, unscaled = np.asarray(result), X - X_train.mean(axis=0)
    return {
        "columns that are constant in X_train": result[:, constant],
        # No more is asked of the others, so that a slip in their scale is charged once.
        "other columns left unscaled": np.isclose(result, unscaled).all(axis=0)[~constant].any(),
    }


@standardize.part(
    points=1,
    view=constant_columns,
    examples=[
        call(np.array([[0.0, 5.0], [4.0, 5.0]]), np.array([[8.0, 7.0], [2.0, 5.0]])),
        call(np.array([[0.1], [0.1], [0.1]]), np.array([[0.1], [2.1]])),
        call(np.array([[5.0, 6.0], [5.0, 0.0]]), np.array([[7.0, 9.0]])),
    ],
)
def constant_column(rng):
    """Columns whose training values are all equal."""
    for n in (3, 6, 7):
        X_train = points(rng, n, 3)
        exact, inexact = rng.choice(3, 2, replace=False)
        X_train[:, exact] = rng.integers(1, 9)
        while not 0 < X_train.std(axis=0)[inexact] < 1e-12:
            X_train[:, inexact] = round(rng.uniform(0.1, 3), 2)
        yield call(X_train, points(rng, 4, 3))


@standardize.mistake
def statistics_of_the_queries(X_train, X):
    """The mean and deviation here are those of X itself. A query should be scaled the same way
    whichever other queries come with it: which rows define the scale?"""
    return ref.standardize(X, X)


@standardize.mistake
def one_mean_for_all_columns(X_train, X):
    """One mean and one deviation are applied to the whole table, which mixes grams with
    centimeters. How many means should there be?"""
    return (X - X_train.mean()) / X_train.std()


@standardize.mistake
def divides_by_n_minus_one(X_train, X):
    """The deviation here divides by n - 1. Which one does the docstring ask for?"""
    return (X - X_train.mean(axis=0)) / guarded_deviation(X_train, ddof=1)


@standardize.mistake
def divides_by_variance(X_train, X):
    """Each column is divided by its variance. If a column is in grams, what are the units of
    its variance, and of your result?"""
    return (X - X_train.mean(axis=0)) / guarded_deviation(X_train) ** 2


@standardize.mistake
def constant_column_unguarded(X_train, X):
    """A column that never varies is divided by its deviation of zero. What should happen to it?"""
    return (X - X_train.mean(axis=0)) / X_train.std(axis=0)


@standardize.mistake
def only_exact_zero_guarded(X_train, X):
    """Some constant columns are handled, but rounding gives three copies of 0.1 a deviation near
    1e-17. How else can you tell that a column's values are all equal?"""
    deviation = X_train.std(axis=0)
    return (X - X_train.mean(axis=0)) / np.where(deviation == 0, 1, deviation)


@standardize.mistake
def tiny_number_added(X_train, X):
    """A column that never varies is divided by a tiny number, so a query that differs there
    becomes enormous and decides every distance. What should such a column be divided by?"""
    return (X - X_train.mean(axis=0)) / (X_train.std(axis=0) + 1e-8)


@standardize.mistake
def constant_column_erased(X_train, X):
    """A column that never varies in training comes out as zeros, even for a query that differs
    there. What does the docstring say to do with it?"""
    return np.where(np.ptp(X_train, axis=0) == 0, 0.0, ref.standardize(X_train, X))


@standardize.mistake
def queries_overwritten(X_train, X):
    """The values are right, but the caller's X now holds them too. Operators such as -= change
    an array in place."""
    X -= X_train.mean(axis=0)
    X /= guarded_deviation(X_train)
    return X


@standardize.also_right
def standardize_with_lists(X_train, X):
    scales = [(statistics.fmean(c), statistics.pstdev(c) or 1) for c in X_train.T.tolist()]
    return [[(x - mean) / sd for x, (mean, sd) in zip(row, scales, strict=True)] for row in X]


@standardize.also_right
def standardize_with_a_tolerance(X_train, X):
    deviation = X_train.std(axis=0)
    deviation[np.isclose(deviation, 0)] = 1
    return (X - X_train.mean(axis=0)) / deviation


weighted_distances = Exercise(ref.weighted_distances, atol=1e-5)


@weighted_distances.part(
    points=2,
    examples=[
        call(np.array([[1.0, 0.0]]), np.array([[3.0, 3.0], [2.0, 0.0]]), np.array([4.0, 1.0]))
    ],
)
def positive_weights(rng):
    """Positive weights."""
    for m, n, d in SHAPES:
        yield call(points(rng, m, d), points(rng, n, d), rng.uniform(0.2, 5, size=d).round(2))


@weighted_distances.part(
    points=1,
    examples=[
        call(np.array([[1.0, 0.0]]), np.array([[4.0, 90.0], [3.0, 7.0]]), np.array([1.0, 0.0]))
    ],
)
def features_switched_off(rng):
    """Weights of 0 and 1, which select features."""
    for m, n, d in SHAPES:
        weights = rng.permutation(np.resize([1.0, 0.0], d + 1))
        yield call(points(rng, m, d + 1), points(rng, n, d + 1), weights)


@weighted_distances.mistake
def weights_squared(A, B, weights):
    """Each weight ends up squared. If you stretch a feature by 4, by how much does its squared
    difference grow?"""
    return ref.euclidean_distances(A * weights, B * weights)


@weighted_distances.mistake
def weighted_root_left_out(A, B, weights):
    """These are squared distances. With every weight 1, you should get the Euclidean distance."""
    return differences(A, B) ** 2 @ weights


@weighted_distances.mistake
def only_one_side_stretched(A, B, weights):
    """The rows of B are stretched but those of A are not, so equal rows end up apart."""
    return ref.euclidean_distances(A, B * np.sqrt(weights))


@weighted_distances.also_right
def weighted_with_loops(A, B, weights):
    return [[math.sqrt(sum(weights * (a - b) ** 2)) for b in B] for a in A]


hamming_distances = Exercise(ref.hamming_distances)


@hamming_distances.part(
    points=2, examples=[call(np.array([[1, 0, 1]]), np.array([[1, 1, 0], [1, 0, 1], [0, 1, 0]]))]
)
def yes_or_no(rng):
    """Answers coded 0 and 1."""
    for m, n, d in SHAPES:
        yield call(rng.integers(0, 2, size=(m, d + 4)), rng.integers(0, 2, size=(n, d + 4)))


@hamming_distances.part(
    points=1, examples=[call(np.array([[1, 0, 2]]), np.array([[1, 1, 5], [4, 0, 2]]))]
)
def categories(rng):
    """Features with more than two categories."""
    for m, n, d in SHAPES:
        yield call(rng.integers(0, 4, size=(m, d + 3)), rng.integers(0, 4, size=(n, d + 3)))


@hamming_distances.mistake
def agreements_counted(A, B):
    """This counts the features that agree. How far should a row be from itself?"""
    return (A[:, None] == B).sum(axis=2)


@hamming_distances.mistake
def fraction_returned(A, B):
    """This is the fraction of features that differ, as in SciPy. The docstring asks how many."""
    return (A[:, None] != B).mean(axis=2)


@hamming_distances.mistake
def codes_subtracted(A, B):
    """This adds up how far apart the codes are, which works only for 0 and 1. Is category 5 any
    more different from category 2 than category 3 is?"""
    return np.abs(A[:, None] - B).sum(axis=2)


@hamming_distances.also_right
def hamming_with_loops(A, B):
    return [[sum(p != q for p, q in zip(a, b, strict=True)) for b in B] for a in A]


manhattan_distances = Exercise(ref.manhattan_distances)


@manhattan_distances.part(
    points=2, examples=[call(np.array([[1.0, 1.0]]), np.array([[4.0, -3.0], [1.0, 3.5]]))]
)
def floats(rng):
    """Rows of floats."""
    for m, n, d in SHAPES:
        yield call(points(rng, m, d), points(rng, n, d))


@manhattan_distances.part(
    points=1, examples=[call(np.array([[0, 9]], np.uint8), np.array([[16, 9], [0, 4]], np.uint8))]
)
def byte_pixels(rng):
    """Rows of uint8 pixels."""
    for m, n, d in SHAPES:
        yield call(pixels(rng, m, d), pixels(rng, n, d))


@manhattan_distances.mistake
def gaps_cancel(A, B):
    """A positive gap in one feature cancels a negative gap in another. Walking 3 blocks east
    and 3 blocks south, how far have you walked?"""
    return np.abs(differences(A, B).sum(axis=2))


@manhattan_distances.mistake
def signed_gaps(A, B):
    """The gaps keep their signs here, so a distance can be negative. Should direction matter?"""
    return differences(A, B).sum(axis=2)


@manhattan_distances.mistake
def unsigned_gaps_wrap_around(A, B):
    """Floats work, but in uint8 arithmetic 0 - 16 is 240, and an absolute value comes too late
    to repair it. What type do the arrays have when you subtract them?"""
    return np.abs(A[:, None] - B).sum(axis=2)


@manhattan_distances.mistake
def unsigned_gaps_from_the_query_wrap_around(A, B):
    """Floats work, but in uint8 arithmetic 4 - 9 is 251, and an absolute value comes too late
    to repair it. What type do the arrays have when you subtract them?"""
    return np.abs(B - A[:, None]).sum(axis=2)


@manhattan_distances.mistake
def fractions_dropped(A, B):
    """The coordinates lose their fractional parts, so 3.5 counts as 3. Which type can hold both
    pixels and fractions?"""
    return ref.manhattan_distances(A.astype(int), B.astype(int))


@manhattan_distances.also_right
def manhattan_with_loops(A, B):
    return [
        [sum(abs(p - q) for p, q in zip(a, b, strict=True)) for b in B.tolist()] for a in A.tolist()
    ]


knn_regress = Exercise(ref.knn_regress)


@knn_regress.part(
    points=2,
    examples=[
        call(LINE, np.array([1.0, 2.0, 9.0, 4.0, 8.0]), np.array([[0.1], [3.8]]), 3),
        call(LINE, np.array([1.0, 2.0, 9.0, 4.0, 8.0]), np.array([[0.1], [3.8]]), 2),
    ],
)
def float_targets(rng):
    """Targets that are floats, and k from 1 to n."""
    for k in (1, 3, 4, 8):
        yield call(points(rng, 8, 2), rng.uniform(-50, 50, size=8).round(2), points(rng, 4, 2), k)


@knn_regress.part(
    points=1,
    examples=[
        call(LINE[:3], np.array([10, 15, 80]), np.array([[0.1], [1.8]]), 2),
        call(LINE[:3], np.array([80, 15, 10]), np.array([[0.5], [1.5]]), 1),
    ],
)
def integer_targets(rng):
    """Whole-number targets whose mean is not whole, and equal distances."""
    # Whole-number coordinates make the ties exact, and there are enough to upset an unstable sort.
    for k in (1, 2, 5):
        X_train, X = (rng.integers(0, 3, size=(n, 2)).astype(float) for n in (40, 8))
        yield call(X_train, rng.permutation(40), X, k)
    for n in (5, 7, 9):
        yield call(points(rng, n, 2), rng.integers(0, 100, size=n), points(rng, 8, 2), n // 2)


@knn_regress.mistake
def targets_summed(X_train, y_train, X, k):
    """This is the total of the neighbors' targets. Should a larger k mean a heavier fruit?"""
    return y_train[by_distance(X_train, X)[:, :k]].sum(axis=1)


@knn_regress.mistake
def median_for_mean(X_train, y_train, X, k):
    """This is the median of the neighbors' targets. Which average does the docstring ask for?"""
    return np.median(y_train[by_distance(X_train, X)[:, :k]], axis=1)


@knn_regress.mistake
def means_truncated(X_train, y_train, X, k):
    """With integer targets, the means lose their fractional part. What type is the array that
    holds your results?"""
    predictions = np.zeros(len(X), dtype=y_train.dtype)
    predictions[:] = ref.knn_regress(X_train, y_train, X, k)
    return predictions


@knn_regress.mistake
def equal_distances_go_by_target(X_train, y_train, X, k):
    """Among equally near rows, yours takes the smallest targets, as sorting (distance, target)
    pairs does. Which rows does the docstring prefer?"""
    distances = ref.euclidean_distances(X, X_train)
    return [y_train[np.lexsort((y_train, row))[:k]].mean() for row in distances]


@knn_regress.also_right
def regress_with_loops(X_train, y_train, X, k):
    predictions = []
    for x in X:
        ranked = sorted((math.dist(x, row), i) for i, row in enumerate(X_train))
        predictions.append(sum(y_train[i] for _, i in ranked[:k]) / k)
    return predictions


def broken_scan(rng, known, new):
    """As in the lesson, which tells students that the two are alike."""
    digits = load_digits()
    rows = rng.choice(len(digits.X), known + new, replace=False)
    X = np.hstack([digits.X[rows], rng.integers(17, size=(len(rows), 128))])
    units = np.concatenate([rng.permutation(np.geomspace(1, 30, d)) for d in (64, 128)])
    X = (X * units)[:, rng.permutation(192)]
    y = digits.y[rows]
    return call(X[:known], mislabeled(rng, y[:known], known // 5), X[known:]), y[known:]


def accuracy(predictions, labels):
    """That is the fraction of the queries that are read correctly."""
    return np.mean(predictions == labels)


read_digits = Challenge(
    ref.read_digits,
    score=accuracy,
    among=range(10),
    too_good=0.995,
    seconds=20,
    example=broken_scan(np.random.default_rng(0), 100, 10)[0],
)


@read_digits.data
def secret_scan(rng):
    return broken_scan(rng, 800, 1500)


@read_digits.tier(points=1, at_least=0.2)
def naive(X_train, y_train, X):
    """Nearest neighbors gets here with no repairs."""
    return ref.nearest_label(ref.euclidean_distances(X, X_train), y_train)


@read_digits.tier(points=2, at_least=0.78)
def sound(X_train, y_train, X):
    """Deal with the units and with the wrong labels."""
    Z_train, Z = ref.standardize(X_train, X_train), ref.standardize(X_train, X)
    return ref.knn_classify(Z_train, y_train, Z, 25)


@read_digits.tier(points=2, at_least=0.92)
def strong(X_train, y_train, X):
    """Deal with the noise too. How does a real pixel differ from one digit to another, and how
    does a column of noise?"""
    Z_train, Z = ref.standardize(X_train, X_train), ref.standardize(X_train, X)
    means = [Z_train[y_train == label].mean(axis=0) for label in np.unique(y_train)]
    telling = np.argsort(np.var(means, axis=0))[-40:]
    return ref.knn_classify(Z_train[:, telling], y_train, Z[:, telling], 9)
