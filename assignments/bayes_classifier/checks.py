"""Checks for the assignment on the Bayes classifier."""

import math

import numpy as np

from clements.authoring import Exercise, Value, call, reference
from clements_datasets import load_digits

ref = reference(__file__)


def scattered_labels(rng, k):
    """Increasing labels that are not 0, 1, 2..., the first of them negative."""
    return np.sort([rng.integers(-9, 0), *rng.choice(np.arange(4, 30), k - 1, replace=False)])


def uneven_labels(rng, classes):
    """Each class a different number of times, and the largest label first."""
    counts = rng.choice(np.arange(3, 10), len(classes), replace=False)
    y = rng.permutation(np.repeat(classes, counts))
    return np.roll(y, -np.argmax(y))


def random_priors(rng, k):
    weights = rng.permutation(2.5 ** np.arange(k) * rng.uniform(1, 1.3, size=k))
    return weights / weights.sum()


def random_covariance(rng, d):
    A = rng.normal(size=(d, d))
    return A @ A.T + np.eye(d)


def groups(X, y):
    return [X[y == label] for label in np.unique(y)]


# class_priors

class_priors = Exercise(ref.class_priors)


@class_priors.part(points=1, examples=[call(np.array([1, 0, 0])), call(np.array([2, 0, 1, 1]))])
def ordinary(rng):
    """Labels 0, 1, 2 and so on."""
    for k in (2, 3, 5):
        yield call(uneven_labels(rng, np.arange(k)))


@class_priors.part(points=1, examples=[call(np.array([3, 1, 3, 3])), call(np.array([-1, 1, 1]))])
def any_labels(rng):
    """Labels with gaps between them, or below zero."""
    yield call(uneven_labels(rng, [1, rng.integers(3, 7)]))
    for k in (2, 4):
        yield call(uneven_labels(rng, scattered_labels(rng, k)))


@class_priors.mistake
def divided_by_the_number_of_classes(y):
    """Your counts are divided by the number of classes. What should the priors add up to?"""
    labels, counts = np.unique(y, return_counts=True)
    return counts / len(labels)


@class_priors.mistake
def in_order_of_appearance(y):
    """Your classes are in the order they first appear in y. Which order do we use throughout?"""
    return [np.mean(y == label) for label in dict.fromkeys(y)]


@class_priors.mistake
def labels_as_positions(y):
    """Your code expects the labels to be 0, 1, 2... with no gaps. Which labels occur in y?"""
    return np.bincount(y) / len(y)


@class_priors.mistake
def counts_for_shares(y):
    """These are the counts of the classes. What should the priors add up to?"""
    return np.unique(y, return_counts=True)[1]


@class_priors.also_right
def counting_in_a_list(y):
    return [y.tolist().count(label) / len(y) for label in sorted(set(y))]


# fit_gaussians

fit_gaussians = Exercise(ref.fit_gaussians, atol=1e-5)

FOUR_ROWS = np.array([[5.0, 1.0], [7.0, 3.0], [0.0, 0.0], [2.0, 6.0]])


@fit_gaussians.part(
    points=3,
    examples=[
        call(FOUR_ROWS, np.array([1, 1, 0, 0]), 0.0),
        call(np.array([[-1.0], [-3.0]]), np.array([0, 0]), 0.0),
    ],
)
def no_ridge(rng):
    """Several rows in each class, and a ridge of 0."""
    for k, d in (2, 3), (3, 2), (2, 4):
        y = uneven_labels(rng, np.arange(k))
        yield call(rng.normal(2, 2, size=(len(y), d)) + y[:, None], y, 0.0)


@fit_gaussians.part(
    points=1, examples=[call(np.array([[1.0, -4.0], [3.0, -4.0]]), np.array([0, 0]), 0.5)]
)
def with_ridge(rng):
    """A positive ridge, and a feature that is constant within each class."""
    for k, d in (1, 2), (2, 3), (3, 2):
        y = uneven_labels(rng, np.arange(k))
        X = rng.normal(2, 2, size=(len(y), d))
        X[:, rng.integers(d)] = y
        yield call(X, y, rng.uniform(0.2, 2))


@fit_gaussians.part(
    points=1, examples=[call(np.array([[1], [2], [9]]), np.array([-1, -1, 7]), 0.0)]
)
def edge_cases(rng):
    """Any labels, a class with one row, a single feature, and integers in X."""
    y = uneven_labels(rng, scattered_labels(rng, 3))
    yield call(rng.integers(17, size=(len(y), 2)), y, 0.0)
    yield call(rng.normal(size=(len(y), 1)), y, 0.0)
    yield call(rng.normal(size=(len(y) + 1, 2)), np.append(y, rng.integers(30, 40)), 0.0)


@fit_gaussians.mistake
def divided_by_one_less(X, y, ridge):
    """Your covariances divide by one less than the size of the class. Look at our formula."""
    covariances = []
    for rows in groups(X, y):
        centered = rows - rows.mean(axis=0)
        covariances.append(centered.T @ centered / (len(rows) - 1) + ridge * np.eye(X.shape[1]))
    return ref.fit_gaussians(X, y, ridge)[0], np.array(covariances)


@fit_gaussians.mistake
def not_centered(X, y, ridge):
    """Your covariances measure spread around the origin. Around which point should they?"""
    covariances = [rows.T @ rows / len(rows) + ridge * np.eye(X.shape[1]) for rows in groups(X, y)]
    return ref.fit_gaussians(X, y, ridge)[0], np.array(covariances)


@fit_gaussians.mistake
def ridge_on_every_entry(X, y, ridge):
    """Your ridge is added to every entry. Which entries of a covariance are the variances?"""
    means, covariances = ref.fit_gaussians(X, y, 0.0)
    return means, covariances + ridge


@fit_gaussians.mistake
def ridge_left_out(X, y, ridge):
    """These covariances have no ridge. Can one be inverted if a feature never varies?"""
    return ref.fit_gaussians(X, y, 0.0)


@fit_gaussians.mistake
def classes_out_of_order(X, y, ridge):
    """Your classes are in the order they first appear in y. Which order do we use throughout?"""
    position = {label: k for k, label in enumerate(dict.fromkeys(y))}
    return ref.fit_gaussians(X, np.array([position[label] for label in y]), ridge)


@fit_gaussians.mistake
def variances_only(X, y, ridge):
    """Your covariances are zero off the diagonal. What records that features vary together?"""
    covariances = [np.diag(rows.var(axis=0) + ridge) for rows in groups(X, y)]
    return ref.fit_gaussians(X, y, ridge)[0], np.array(covariances)


@fit_gaussians.mistake
def divided_by_all_the_rows(X, y, ridge):
    """Your covariances divide by the number of rows in all classes. Which rows is each about?"""
    means, covariances = ref.fit_gaussians(X, y, 0.0)
    return means, covariances * ref.class_priors(y)[:, None, None] + ridge * np.eye(X.shape[1])


@fit_gaussians.mistake
def means_stored_as_integers(X, y, ridge):
    """When X holds integers, your means lose their fractions. Which dtype do you store them in?"""
    means = ref.fit_gaussians(X, y, ridge)[0].astype(X.dtype)
    centered = [rows - mean for rows, mean in zip(groups(X, y), means, strict=True)]
    return means, [rows.T @ rows / len(rows) + ridge * np.eye(X.shape[1]) for rows in centered]


@fit_gaussians.also_right
def sums_of_outer_products(X, y, ridge):
    means, covariances = [], []
    for label in sorted(set(y)):
        rows = [x for x, k in zip(X, y, strict=True) if k == label]
        mean = sum(rows) / len(rows)
        scatter = sum(np.outer(x - mean, x - mean) for x in rows)
        means.append(mean.tolist())
        covariances.append(scatter / len(rows) + np.diag([ridge] * len(mean)))
    return [means, covariances]


@fit_gaussians.also_right
def with_a_tiny_floor(X, y, ridge):
    classes = [X[y == label] for label in np.unique(y)]
    floor = (ridge + 1e-6) * np.eye(X.shape[1])
    return (
        np.array([rows.mean(axis=0) for rows in classes]),
        np.array([np.cov(rows, rowvar=False, bias=True) + floor for rows in classes]),
    )


# gaussian_log_density

gaussian_log_density = Exercise(ref.gaussian_log_density, rtol=1e-5, atol=1e-5)


@gaussian_log_density.part(
    points=3,
    examples=[
        call(np.array([[1.0], [3.0]]), np.array([1.0]), np.array([[4.0]])),
        call(
            np.array([[0.0, 0.0], [1.0, 1.0], [1.0, -1.0]]),
            np.zeros(2),
            np.array([[2.0, 1.0], [1.0, 2.0]]),
        ),
    ],
)
def near_the_mean(rng):
    """Rows near the mean, in one to four dimensions."""
    for n, d in (3, 1), (4, 2), (2, 3), (5, 4):
        mean = rng.normal(size=d)
        yield call(mean + rng.normal(size=(n, d)), mean, random_covariance(rng, d))
    yield call(rng.normal(size=(3, 1)), rng.normal(size=1), rng.uniform(0.3, 0.7, size=(1, 1)))


@gaussian_log_density.part(
    points=1,
    examples=[
        call(np.array([[50.0]]), np.array([0.0]), np.array([[1.0]])),
        call(np.zeros((1, 2)), np.zeros(2), np.diag([1e200, 1e200])),
        call(
            np.array([[20.0, -90.0], [-20.0, -90.0]]),
            np.zeros(2),
            np.array([[2.0, 1.0], [1.0, 2.0]]),
        ),
    ],
)
def stability(rng):
    """Rows far from the mean, and a determinant that does not fit in a float."""
    for d in (1, 3):
        yield call(
            rng.uniform(500, 900, size=(2, d)), rng.normal(size=d), random_covariance(rng, d)
        )
    yield call(
        1e6 * rng.normal(size=(2, 30)), rng.normal(size=30), 1e11 * random_covariance(rng, 30)
    )


def distances(X, mean, matrix):
    return np.sum((X - mean) @ matrix * (X - mean), axis=1)


@gaussian_log_density.mistake
def determinant_not_halved(X, mean, covariance):
    """The log-determinant counts twice as much as it should. Which terms does the 1/2 cover?"""
    squared = distances(X, mean, np.linalg.inv(covariance))
    return -squared / 2 - np.linalg.slogdet(covariance)[1] - len(mean) / 2 * np.log(2 * np.pi)


@gaussian_log_density.mistake
def covariance_not_inverted(X, mean, covariance):
    """Your distances use the covariance itself. Should a wider cloud make a row seem farther?"""
    squared = distances(X, mean, covariance)
    return -(squared + np.linalg.slogdet(covariance)[1] + len(mean) * np.log(2 * np.pi)) / 2


@gaussian_log_density.mistake
def constant_for_one_dimension(X, mean, covariance):
    """Your log 2π term is the one for a single feature. How does it depend on d?"""
    squared = distances(X, mean, np.linalg.inv(covariance))
    return -(squared + np.linalg.slogdet(covariance)[1] + np.log(2 * np.pi)) / 2


@gaussian_log_density.mistake
def log_of_the_density(X, mean, covariance):
    """Far from the mean you get -inf: the density rounds to 0. Can you avoid ever forming it?"""
    squared = distances(X, mean, np.linalg.inv(covariance))
    return np.log(np.exp(-squared / 2) / np.sqrt(np.linalg.det(2 * np.pi * covariance)))


@gaussian_log_density.mistake
def log_of_the_determinant(X, mean, covariance):
    """You get -inf when the determinant is too large for a float. Its log would fit easily."""
    squared = distances(X, mean, np.linalg.inv(covariance))
    return -(squared + np.log(np.linalg.det(covariance)) + len(mean) * np.log(2 * np.pi)) / 2


@gaussian_log_density.mistake
def rows_counted_for_features(X, mean, covariance):
    """Your log 2π term grows with the number of rows. What does d count?"""
    squared = distances(X, mean, np.linalg.inv(covariance))
    return -(squared + np.linalg.slogdet(covariance)[1] + len(X) * np.log(2 * np.pi)) / 2


@gaussian_log_density.mistake
def sign_for_the_log_determinant(X, mean, covariance):
    """Your log-determinant is always 1. np.linalg.slogdet returns two things: which is the log?"""
    squared = distances(X, mean, np.linalg.inv(covariance))
    return -(squared + 1 + len(mean) * np.log(2 * np.pi)) / 2


@gaussian_log_density.mistake
def every_pair_of_rows(X, mean, covariance):
    """This pairs every row with every other. The formula is for one x: which entries do you need,
    and can you compute only those?"""
    pairs = (X - mean) @ np.linalg.inv(covariance) @ (X - mean).T
    return -(pairs + np.linalg.slogdet(covariance)[1] + len(mean) * np.log(2 * np.pi)) / 2


@gaussian_log_density.also_right
def by_eigenvalues(X, mean, covariance):
    variances, directions = np.linalg.eigh(covariance)
    result = []
    for x in X:
        total = 0.0
        for variance, direction in zip(variances + 1e-9, directions.T, strict=True):
            total -= (direction @ (x - mean)) ** 2 / variance + math.log(2 * math.pi * variance)
        result.append(total / 2)
    return result


# log_posteriors

log_posteriors = Exercise(ref.log_posteriors)


@log_posteriors.part(
    points=3,
    examples=[call(np.log([[0.3, 0.1], [0.2, 0.2], [0.1, 0.4]]), np.array([0.25, 0.75]))],
)
def moderate_values(rng):
    """Log-likelihoods between -8 and 0."""
    for n, k in (4, 2), (2, 3), (5, 4):
        yield call(rng.uniform(-8, 0, size=(n, k)), random_priors(rng, k))


@log_posteriors.part(
    points=1,
    examples=[
        call(np.array([[-1000.0, -1001.0], [-1.0, -2.0]]), np.array([0.5, 0.5])),
        call(np.array([[0.0, -1000.0]]), np.array([0.5, 0.5])),
    ],
)
def extreme_values(rng):
    """Log-likelihoods in the thousands, and far apart."""
    yield call(rng.normal(size=(3, 2)) - rng.uniform(1000, 5000), random_priors(rng, 2))
    rows = rng.permutation([-3000, 0, 2000])[:, None]
    yield call(rng.normal(size=(3, 4)) + rows, random_priors(rng, 4))
    yield call(rng.normal(size=(2, 3)) + rng.permutation([-2000, 0, 0]), random_priors(rng, 3))


def normalized(joint, axis=1):
    return joint - np.logaddexp.reduce(joint, axis=axis, keepdims=True)


@log_posteriors.mistake
def not_normalized(log_likelihoods, priors):
    """This is the log of the numerator of Bayes' rule. Do a row's posteriors add up to 1?"""
    return log_likelihoods + np.log(priors)


@log_posteriors.mistake
def priors_not_logged(log_likelihoods, priors):
    """You add the priors themselves to log-likelihoods. What does a product become in logs?"""
    return normalized(log_likelihoods + priors)


@log_posteriors.mistake
def normalized_down_the_columns(log_likelihoods, priors):
    """Your probabilities add up to 1 down each column. What does Bayes' rule sum over?"""
    return normalized(log_likelihoods + np.log(priors), axis=0)


@log_posteriors.mistake
def leaves_log_space(log_likelihoods, priors):
    """When all of a row's likelihoods round to 0, so does their sum. What can you do first?"""
    joint = np.exp(log_likelihoods) * priors
    return np.log(joint / joint.sum(axis=1, keepdims=True))


@log_posteriors.mistake
def one_shift_for_all_rows(log_likelihoods, priors):
    """A row far below the others still rounds to 0. Does one shift suit every row?"""
    joint = log_likelihoods + np.log(priors)
    shifted = joint - joint.max()
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


@log_posteriors.mistake
def log_taken_last(log_likelihoods, priors):
    """A very unlikely class gets -inf: its posterior rounds to 0. Only the sum needs exp."""
    joint = log_likelihoods + np.log(priors)
    weights = np.exp(joint - joint.max(axis=1, keepdims=True))
    return np.log(weights / weights.sum(axis=1, keepdims=True))


@log_posteriors.mistake
def priors_left_out(log_likelihoods, priors):
    """These are the posteriors for equal priors. Where does p(k) enter Bayes' rule?"""
    return normalized(log_likelihoods)


@log_posteriors.mistake
def shifted_only_in_the_sum(log_likelihoods, priors):
    """Each row is off by its largest entry, m. You divide the bottom of Bayes' rule by exp(m):
    what about the top?"""
    joint = log_likelihoods + np.log(priors)
    return normalized(joint) + joint.max(axis=1, keepdims=True)


@log_posteriors.mistake
def probabilities_for_logs(log_likelihoods, priors):
    """These are the posteriors themselves. What does the function's name promise?"""
    return np.exp(normalized(log_likelihoods + np.log(priors)))


@log_posteriors.also_right
def row_by_row(log_likelihoods, priors):
    result = []
    for row in log_likelihoods:
        joint = [value + math.log(prior) for value, prior in zip(row, priors, strict=True)]
        evidence = max(joint) + math.log(sum(math.exp(a - max(joint)) for a in joint))
        result.append([a - evidence for a in joint])
    return result


# predict

predict = Exercise(ref.predict)


def contested(rng, priors):
    """Log-likelihoods for which each class wins some row narrowly, once its prior is counted."""
    k = len(priors)
    winners = rng.permutation([*range(k), *rng.integers(k, size=4)])
    joint = rng.uniform(-0.05, 0, size=(len(winners), k)) + 0.15 * np.eye(k)[winners]
    return joint - np.log(priors) - rng.uniform(4, 6, size=(len(winners), 1))


@predict.part(
    points=2,
    examples=[
        call(
            np.log([[0.2, 0.1], [0.9, 0.1], [0.5, 0.3], [0.25, 0.1]]),
            np.array([0.25, 0.75]),
            np.array([3, 7]),
        )
    ],
)
def clear_winners(rng):
    """Unequal priors, and any integers as labels."""
    for k in (2, 3, 4):
        priors = random_priors(rng, k)
        yield call(contested(rng, priors), priors, scattered_labels(rng, k))


@predict.part(
    points=1,
    examples=[
        call(np.array([[-1.0, -1.0], [-2.0, -1.0]]), np.array([0.5, 0.5]), np.array([0, 1])),
        call(np.array([[-1250.0, -1200.5]]), np.array([0.5, 0.5]), np.array([0, 1])),
    ],
)
def ties_and_extremes(rng):
    """Equal posteriors, and log-likelihoods in the thousands."""
    for k in (3, 4):
        tied = [rng.permutation(k) < 2 for _ in range(6)]
        yield call(np.array(tied) - float(rng.integers(2, 9)), np.full(k, 1 / k), np.arange(k))
    yield call(rng.permutation(np.eye(4)) - rng.uniform(1000, 5000), np.full(4, 0.25), np.arange(4))


@predict.mistake
def position_for_label(log_likelihoods, priors, classes):
    """These are the positions of the winning columns. Which label does each column stand for?"""
    return np.argmax(log_likelihoods + np.log(priors), axis=1)


@predict.mistake
def priors_too_weak(log_likelihoods, priors, classes):
    """A rare class wins where its prior should stop it. How does a prior enter, in log space?"""
    return classes[np.argmax(log_likelihoods, axis=1)]


@predict.mistake
def likelihoods_underflow(log_likelihoods, priors, classes):
    """The first class wins whenever all likelihoods are tiny. What is np.exp(-1200)?"""
    return classes[np.argmax(np.exp(log_likelihoods) * priors, axis=1)]


@predict.mistake
def tie_goes_to_the_largest(log_likelihoods, priors, classes):
    """Equal posteriors go to the largest label here. Which should win?"""
    joint = log_likelihoods + np.log(priors)
    return [max(zip(row, classes, strict=True))[1] for row in joint]


@predict.also_right
def from_the_posteriors(log_likelihoods, priors, classes):
    rows = [list(row) for row in ref.log_posteriors(log_likelihoods, priors)]
    return [float(classes[row.index(max(row))]) for row in rows]


# fit_bernoulli

fit_bernoulli = Exercise(ref.fit_bernoulli)

ANSWERS = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 0]])


def coin_tosses(rng, y, d):
    """Zeros and ones, with a column that only the first row's class ever has."""
    X = rng.integers(2, size=(len(y), d))
    X[:, rng.integers(d)] = y == y[0]
    return X


@fit_bernoulli.part(points=1, examples=[call(ANSWERS, np.array([0, 0, 1]), 0.0)])
def unsmoothed(rng):
    """Labels 0, 1, 2 and so on, with alpha = 0."""
    for k, d in (2, 3), (3, 5), (2, 4):
        y = uneven_labels(rng, np.arange(k))
        yield call(coin_tosses(rng, y, d).astype(float), y, 0.0)


@fit_bernoulli.part(
    points=2,
    examples=[call(ANSWERS, np.array([3, 3, 7]), 1.0), call(ANSWERS, np.array([1, 2, 3]), 0.5)],
)
def smoothed(rng):
    """Any integers as labels, with alpha > 0."""
    for k, d in (2, 3), (3, 5), (4, 3):
        y = uneven_labels(rng, scattered_labels(rng, k))
        yield call(coin_tosses(rng, y, d), y, rng.uniform(0.2, 3))


@fit_bernoulli.mistake
def not_smoothed(X, y, alpha):
    """These are the plain shares. What would a probability of exactly 0 do to a new row?"""
    return [rows.mean(axis=0) for rows in groups(X, y)]


@fit_bernoulli.mistake
def imaginary_ones_only(X, y, alpha):
    """Your denominator grows by alpha. How many imaginary rows are there, ones and zeros?"""
    return [(rows.sum(axis=0) + alpha) / (len(rows) + alpha) for rows in groups(X, y)]


@fit_bernoulli.mistake
def alpha_for_each_class(X, y, alpha):
    """Your denominator grows by alpha for each class. How many values can one feature take?"""
    k = len(np.unique(y))
    return [(rows.sum(axis=0) + alpha) / (len(rows) + k * alpha) for rows in groups(X, y)]


@fit_bernoulli.mistake
def divided_by_all_rows(X, y, alpha):
    """You divide by the number of rows in all classes. Which rows is each coin about?"""
    return [(rows.sum(axis=0) + alpha) / (len(X) + 2 * alpha) for rows in groups(X, y)]


@fit_bernoulli.also_right
def one_coin_at_a_time(X, y, alpha):
    theta = []
    for label in sorted(set(y)):
        columns = X[y == label].T.tolist()
        counts = [(column.count(1) + alpha, column.count(0) + alpha) for column in columns]
        theta.append([ones / (ones + zeros) for ones, zeros in counts])
    return theta


# bernoulli_log_likelihoods

bernoulli_log_likelihoods = Exercise(ref.bernoulli_log_likelihoods)


@bernoulli_log_likelihoods.part(
    points=2,
    examples=[call(np.array([[1, 0], [0, 0], [1, 1]]), np.array([[0.5, 0.5], [0.9, 0.2]]))],
)
def few_features(rng):
    """Three to six features."""
    for n, k, d in (4, 2, 3), (2, 3, 6), (5, 4, 3):
        X = rng.permutation(np.resize([0, 1], n * d)).reshape(n, d)
        yield call(X, rng.uniform(0.05, 0.95, size=(k, d)))


@bernoulli_log_likelihoods.part(
    points=1,
    examples=[
        call(np.ones((1, 120), dtype=int), np.full((1, 120), 0.001)),
        call(
            (np.arange(125) < [[120], [115]]).astype(int),
            np.repeat([[0.001], [0.002]], 125, axis=1),
        ),
    ],
)
def many_features(rng):
    """Hundreds of features, whose probabilities multiply to less than any float."""
    for n, k in (1, 2), (2, 1), (2, 2):
        X = np.array([rng.permutation(250) < 200 for _ in range(n)], dtype=float)
        yield call(X, rng.uniform(0.002, 0.02, size=(k, 250)))


@bernoulli_log_likelihoods.mistake
def zeros_ignored(X, theta):
    """Only the features that are 1 count here. Is a "no" not evidence too?"""
    return X @ np.log(theta).T


@bernoulli_log_likelihoods.mistake
def one_minus_the_log(X, theta):
    """For a 0 you add 1 - log θ. What is the probability of a 0, and what is its log?"""
    return X @ np.log(theta).T + (1 - X) @ (1 - np.log(theta)).T


@bernoulli_log_likelihoods.mistake
def probabilities_added(X, theta):
    """This is the log of a sum of probabilities. How do independent events combine?"""
    return np.log(X @ theta.T + (1 - X) @ (1 - theta).T)


@bernoulli_log_likelihoods.mistake
def log_of_the_product(X, theta):
    """With many features you get -inf: the product rounds to 0. When should you take logs?"""
    return np.log(np.where(X[:, None] == 1, theta, 1 - theta).prod(axis=2))


@bernoulli_log_likelihoods.also_right
def three_loops(X, theta):
    return [
        [
            sum(math.log(p if value else 1 - p) for value, p in zip(x, coins, strict=True))
            for coins in theta
        ]
        for x in X
    ]


# sample_gaussian

scarce_errors = Value(ref.scarce_errors, points=3)

RIDGES = (0.1, 1, 10, 100)


@scarce_errors.data
def twelve_of_each(rng):
    """The classes are of one size, so neither the priors nor a weighting by them can matter."""
    digits = load_digits()
    each = [rng.choice(np.flatnonzero(digits.y == k), 12, replace=False) for k in range(10)]
    few = rng.permutation(np.concatenate(each))
    held = rng.choice(np.setdiff1d(np.arange(len(digits.y)), few), 400, replace=False)
    X = digits.X.astype(np.int16)
    return call(X[few], digits.y[few], X[held], digits.y[held])


def errors_by_ridge(X, y, X_new, y_new):
    """A row for each ridge and a column for each classifier. A ridge adds to every eigenvalue."""
    means, own = ref.fit_gaussians(X, y, 0.0)
    columns = []
    for covariances in own * np.eye(64), own.mean(axis=0, keepdims=True), own:
        variances, axes = np.linalg.eigh(covariances)
        squares = ((X_new - means[:, None]) @ axes) ** 2
        spreads = variances[:, :, None] + RIDGES
        costs = squares @ (1 / spreads) + np.log(spreads).sum(axis=1, keepdims=True)
        columns.append(np.sum(costs.argmin(axis=0) != y_new[:, None], axis=0))
    return np.column_stack(columns)


@scarce_errors.mistake
def training_errors(few_X, few_y, held_X, held_y):
    """Those are the errors on the training digits. Which rows should judge a ridge?"""
    return errors_by_ridge(few_X, few_y, few_X, few_y).min(axis=0)


@scarce_errors.mistake
def last_ridge_only(few_X, few_y, held_X, held_y):
    """Those are the errors with a ridge of 100. Does your loop keep the best, or the last?"""
    return errors_by_ridge(few_X, few_y, held_X, held_y)[-1]


@scarce_errors.mistake
def correct_for_wrong(few_X, few_y, held_X, held_y):
    """Those are the numbers of digits that are read correctly. How many are misread?"""
    return len(held_y) - errors_by_ridge(few_X, few_y, held_X, held_y).min(axis=0)


@scarce_errors.also_right
def by_eigenvalues(few_X, few_y, held_X, held_y):
    return errors_by_ridge(few_X, few_y, held_X, held_y).min(axis=0)


sample_gaussian = Exercise(ref.sample_gaussian)


def statistics(draws, mean, covariance, n, rng):
    """Allow six standard errors or more, so that a right sampler does not fail by chance."""
    draws = np.asarray(draws, dtype=float)
    if draws.shape != (n, len(mean)):
        return {"shape": draws.shape}
    error = 6 / np.sqrt(n)
    spread = np.sqrt(np.diag(covariance))
    correlation = np.corrcoef(draws.T)[0, 1], covariance[0, 1] / (spread[0] * spread[1])
    # Judging the center by the draws' own spread keeps one fault from showing as two.
    off_center = np.abs(draws.mean(axis=0) - mean) / draws.std(axis=0)
    return {
        "shape": draws.shape,
        "centered on the mean": bool(np.all(off_center < error)),
        "variances are right": bool(np.all(np.abs(np.log(draws.std(axis=0) / spread)) < error)),
        "correlation is right": bool(abs(np.diff(np.arctanh(correlation))[0]) < error),
    }


def draw_three_times(sample, mean, covariance, n, seed):
    rng = np.random.default_rng(seed)
    first, second = np.array(sample(mean, covariance, n, rng)), sample(mean, covariance, n, rng)
    again = sample(mean, covariance, n, np.random.default_rng(seed))
    other = sample(mean + 1, 4 * covariance, n, np.random.default_rng(seed))
    return {
        "shape": first.shape,
        "another Gaussian gives other draws": not np.array_equal(first, other),
        "the same seed gives the same draws": np.array_equal(first, again),
        "a second call gives new draws": not np.array_equal(first, second),
    }


MEAN = np.array([50.0, -50.0])


@sample_gaussian.part(
    points=3,
    view=statistics,
    examples=[
        call(MEAN, np.diag([4.0, 9.0]), 500, np.random.default_rng(0)),
        call(MEAN, np.array([[1.0, 2.7], [2.7, 9.0]]), 500, np.random.default_rng(1)),
    ],
)
def distribution(rng):
    """The mean, variances and correlation of 500 draws."""
    for d, correlation in (3, 0.0), (2, rng.uniform(0.85, 0.95)), (2, -rng.uniform(0.85, 0.95)):
        spread = rng.uniform(2, 2.5, size=d) * [1, 3, 2][:d]
        covariance = np.outer(spread, spread) * np.where(np.eye(d), 1, correlation)
        mean = rng.choice([-1, 1], size=d) * rng.uniform(30, 60, size=d)
        yield call(mean, covariance, 500, np.random.default_rng(rng.integers(2**32)))


@sample_gaussian.part(points=1, driver=draw_three_times, examples=[call(MEAN, np.eye(2), 3, 0)])
def randomness(rng):
    """Draws depend on rng alone. The last argument shown is the seed that rng is made from."""
    for n, d in (1, 3), (4, 1), (5, 2):
        yield call(rng.normal(size=d), random_covariance(rng, d), n, int(rng.integers(2**32)))


@sample_gaussian.mistake
def covariance_as_the_stretch(mean, covariance, n, rng):
    """The spread is wrong even for independent features. Stretching by 4 gives what variance?"""
    return mean + rng.standard_normal((n, len(mean))) @ covariance


@sample_gaussian.mistake
def factor_transposed(mean, covariance, n, rng):
    """The variances go wrong only when features are correlated. What is Lz, written as a row?"""
    return mean + rng.standard_normal((n, len(mean))) @ np.linalg.cholesky(covariance)


@sample_gaussian.mistake
def features_drawn_separately(mean, covariance, n, rng):
    """Each feature has the right spread, but they do not vary together as the covariance says."""
    return rng.normal(mean, np.sqrt(np.diag(covariance)), size=(n, len(mean)))


@sample_gaussian.mistake
def mean_left_out(mean, covariance, n, rng):
    """Your cloud has the right shape, but it is in the wrong place. Where is its center?"""
    return rng.standard_normal((n, len(mean))) @ np.linalg.cholesky(covariance).T


@sample_gaussian.mistake
def own_generator(mean, covariance, n, rng):
    """Every call gives the same draws. Where should the randomness come from?"""
    return ref.sample_gaussian(mean, covariance, n, np.random.default_rng(0))


@sample_gaussian.mistake
def rng_not_used(mean, covariance, n, rng):
    """The same seed gives different draws, as it does with np.random's own functions or a new
    generator. Where should the randomness come from?"""
    return ref.sample_gaussian(mean, covariance, n, np.random.default_rng())


@sample_gaussian.also_right
def one_draw_at_a_time(mean, covariance, n, rng):
    variances, directions = np.linalg.eigh(covariance)
    return [
        list(mean + directions @ (variances**0.5 * rng.normal(size=len(mean)))) for _ in range(n)
    ]


@sample_gaussian.also_right
def built_in(mean, covariance, n, rng):
    return rng.multivariate_normal(mean, covariance, size=n)
