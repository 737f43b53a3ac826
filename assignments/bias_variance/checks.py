"""Points, inputs and named mistakes for the bias-variance assignment."""

import math
import statistics
from functools import partial
from itertools import pairwise

import numpy as np

from clements.authoring import Exercise, Value, call, reference

ref = reference(__file__)


def column(*values):
    return np.array(values, dtype=float)[:, None]


def generator(rng):
    return np.random.default_rng(int(rng.integers(2**32)))


def first_feature(X):
    return X[:, 0].copy()


def times(slope, X):
    return slope * X[:, 0]


def roll_dice(n, rng):
    """The feature is 1 and the target is the roll of a die."""
    return np.ones((n, 1)), rng.integers(1, 7, size=n).astype(float)


def noisy_line(slope, n, rng):
    X = rng.uniform(-3, 3, size=(n, 1))
    return X, slope * X[:, 0] + rng.normal(size=n)


def noisy_labels(n, rng):
    X = rng.integers(0, 4, size=(n, 1)).astype(float)
    return X, np.where(rng.random(n) < 0.5, X[:, 0], rng.integers(0, 4, size=n))


empirical_risk = Exercise(ref.empirical_risk)


@empirical_risk.part(
    points=2, examples=[call(first_feature, column(1, 2, 3), np.array([1.0, 5.0, 2.0]), "squared")]
)
def squared_loss(rng):
    """Numeric targets."""
    for n in (3, 5, 8):
        yield call(partial(times, rng.uniform(1, 2)), *noisy_line(-1, n, rng), "squared")


@empirical_risk.part(
    points=1, examples=[call(first_feature, column(0, 1, 1, 4), np.array([0, 1, 1, 2]), "zero-one")]
)
def zero_one_loss(rng):
    """Labels from several classes."""
    for n in (5, 7, 9, 11):
        y = rng.integers(0, 5, size=n)
        wrong = rng.permutation(n) < rng.integers(1, n)
        misses = wrong * rng.integers(2, 5, size=n) * (-1 if n > 8 else 1)
        yield call(first_feature, column(*(y + misses)), y, "zero-one")


@empirical_risk.mistake
def losses_summed(predict, X, y, loss):
    """This is the total loss. Should a predictor look worse just because the sample is larger?"""
    return len(y) * ref.empirical_risk(predict, X, y, loss)


@empirical_risk.mistake
def accuracy_returned(predict, X, y, loss):
    """For zero-one loss, this is the fraction that is right. What is a perfect predictor's risk?"""
    return np.mean((predict(X) - y) ** 2 if loss == "squared" else predict(X) == y)


@empirical_risk.mistake
def always_squared(predict, X, y, loss):
    """Squared loss is used for labels too. Is calling a 2 a 4 any worse than calling it a 3?"""
    return np.mean((predict(X) - y) ** 2)


@empirical_risk.mistake
def labels_subtracted(predict, X, y, loss):
    """For zero-one loss, this is how far apart the labels are, which works only for 0 and 1. Is
    calling a 2 a 4 any worse than calling it a 3?"""
    return np.mean(np.abs(predict(X) - y) ** (2 if loss == "squared" else 1))


@empirical_risk.mistake
def mean_before_square(predict, X, y, loss):
    """The errors are averaged and then squared, so too high cancels too low. Which comes first?"""
    return np.mean(predict(X) - y) ** 2 if loss == "squared" else np.mean(predict(X) != y)


@empirical_risk.also_right
def risk_with_a_loop(predict, X, y, loss):
    total = 0
    for predicted, target in zip(predict(X), y, strict=True):
        total += int(predicted != target) if loss == "zero-one" else (predicted - target) ** 2
    return total / len(y)


population_risk = Exercise(ref.population_risk)

DICE = call(first_feature, roll_dice, "squared", 2, 3, np.random.default_rng(0))


def simulations(rng):
    for n, repeats in ((6, 3), (4, 5), (10, 2)):
        predict, draw = partial(times, rng.uniform(1, 2)), partial(noisy_line, rng.uniform(-1, 1))
        yield call(predict, draw, "squared", n, repeats, generator(rng))
    yield call(first_feature, noisy_labels, "zero-one", 12, 6, generator(rng))


def the_estimate(result, *arguments):
    estimate, _ = result
    return {"estimate": estimate}


def the_standard_error(result, *arguments):
    _, error = result
    return {"standard error": error}


@population_risk.part(points=2, view=the_estimate, examples=[DICE])
def estimate(rng):
    """The first number: the mean risk over fresh samples."""
    yield from simulations(rng)


@population_risk.part(points=2, view=the_standard_error, examples=[DICE])
def standard_error(rng):
    """The second number: the precision of that mean."""
    yield from simulations(rng)


def sample_risks(predict, draw, loss, n, repeats, rng):
    return [ref.empirical_risk(predict, *draw(n, rng), loss) for _ in range(repeats)]


@population_risk.mistake
def one_sample_only(predict, draw, loss, n, repeats, rng):
    """This is the risk on the first sample alone, with nothing to vary. How often should a new
    sample be drawn?"""
    return ref.empirical_risk(predict, *draw(n, rng), loss), 0.0


@population_risk.mistake
def deviation_for_error(predict, draw, loss, n, repeats, rng):
    """The second number is the spread of a single sample's risk. How much steadier is the mean
    of many?"""
    risks = sample_risks(predict, draw, loss, n, repeats, rng)
    return np.mean(risks), np.std(risks, ddof=1)


@population_risk.mistake
def divisor_is_repeats(predict, draw, loss, n, repeats, rng):
    """The standard deviation here has the divisor `repeats`, which is NumPy's default. Which
    divisor does the docstring ask for?"""
    risks = sample_risks(predict, draw, loss, n, repeats, rng)
    return np.mean(risks), np.std(risks) / math.sqrt(repeats)


@population_risk.mistake
def root_of_the_sample_size(predict, draw, loss, n, repeats, rng):
    """The deviation is divided by √n, but n is the size of one sample. How many risks went into
    the mean?"""
    risks = sample_risks(predict, draw, loss, n, repeats, rng)
    return np.mean(risks), np.std(risks, ddof=1) / math.sqrt(n)


@population_risk.also_right
def simulation_with_lists(predict, draw, loss, n, repeats, rng):
    samples = [draw(n, rng) for _ in range(repeats)]
    risks = [risk_with_a_loop(predict, X, y, loss) for X, y in samples]
    return [statistics.fmean(risks), statistics.stdev(risks) / repeats**0.5]


conditional_mean = Exercise(ref.conditional_mean)


def joint_table(rng, r, c, empty_rows=0):
    counts = rng.uniform(0.1, 1, size=(r, c))
    counts[rng.choice(r, empty_rows, replace=False)] = 0
    return counts / counts.sum(), np.sort(rng.uniform(1, 20, size=c)).round(2)


@conditional_mean.part(
    points=2,
    examples=[call(np.array([[0.1, 0.0, 0.3], [0.4, 0.2, 0.0]]), np.array([0.0, 6.0, 8.0]))],
)
def possible_values(rng):
    """Every value of x can occur."""
    for r, c in ((2, 4), (5, 3)):
        yield call(*joint_table(rng, r, c))
    joint, y_values = joint_table(rng, 4, 4)
    joint[0, 0] = 0
    yield call(joint / joint.sum(), -y_values)


@conditional_mean.part(
    points=1, examples=[call(np.array([[0.25, 0.75], [0.0, 0.0]]), np.array([4.0, 8.0]))]
)
def impossible_values(rng):
    """Some values of x have probability 0."""
    for r, c, sign in ((3, 4, 1), (5, 3, 1), (6, 2, -1)):
        joint, y_values = joint_table(rng, r, c, empty_rows=r // 2)
        yield call(joint, sign * y_values)


@conditional_mean.mistake
def joint_for_conditional(joint, y_values):
    """The values of y are weighted by joint probabilities, so a rare x gets a mean near 0. Once
    x is known, what must the probabilities in its row add up to?"""
    return np.where(joint.any(axis=1), joint @ y_values, (joint @ y_values).sum())


@conditional_mean.mistake
def most_likely_value(joint, y_values):
    """This is the most likely y for each x, which is best under zero-one loss. What is best under
    squared loss?"""
    return np.where(joint.any(axis=1), y_values[joint.argmax(axis=1)], (joint @ y_values).sum())


@conditional_mean.mistake
def empty_row_divided(joint, y_values):
    """A row of zeros gives 0 / 0. What does the docstring say to predict for such an x?"""
    return joint @ y_values / joint.sum(axis=1)


@conditional_mean.mistake
def fallback_unweighted(joint, y_values):
    """For an impossible x you return the plain average of y_values. Are they equally likely?"""
    return np.where(joint.any(axis=1), ref.conditional_mean(joint, y_values), y_values.mean())


@conditional_mean.mistake
def fallback_is_zero(joint, y_values):
    """For an impossible x you return 0. What is the best guess for y when x tells you nothing?"""
    return np.where(joint.any(axis=1), ref.conditional_mean(joint, y_values), 0.0)


@conditional_mean.also_right
def means_with_loops(joint, y_values):
    totals = [sum(p * y for p, y in zip(row, y_values, strict=True)) for row in joint]
    return [t / sum(row) if sum(row) else sum(totals) for t, row in zip(totals, joint, strict=True)]


refit_predictions = Exercise(ref.refit_predictions)


def fit_mean_slope(X, y):
    """A toy learner: it predicts the first feature times the mean training target."""
    return partial(times, y.mean())


@refit_predictions.part(
    points=3,
    examples=[call(fit_mean_slope, roll_dice, 1, 3, column(1, 10), np.random.default_rng(0))],
)
def fresh_training_sets(rng):
    """One row of predictions for each training set."""
    for n, repeats, m in ((5, 3, 4), (2, 6, 3), (7, 1, 2), (3, 4, 4)):
        draw, X_test = partial(noisy_line, rng.uniform(1, 2)), rng.uniform(1, 9, size=(m, 1))
        yield call(fit_mean_slope, draw, n, repeats, X_test, generator(rng))


@refit_predictions.mistake
def same_rows_every_time(fit, draw, n, repeats, X_test, rng):
    """Every row comes from the first training set, so the variance would be zero. What must
    change from one model to the next?"""
    X, y = draw(n, rng)
    return np.array([fit(X, y)(X_test) for _ in range(repeats)])


@refit_predictions.mistake
def predicts_the_training_rows(fit, draw, n, repeats, X_test, rng):
    """Each model predicts its own training rows. To compare models, where must they all predict?"""
    samples = [draw(n, rng) for _ in range(repeats)]
    return np.array([fit(X, y)(X) for X, y in samples])


@refit_predictions.also_right
def refit_with_lists(fit, draw, n, repeats, X_test, rng):
    models = []
    for _ in range(repeats):
        X, y = draw(n, rng)
        models.append(fit(X, y))
    return [list(model(X_test)) for model in models]


decompose = Exercise(ref.decompose)

TWO_MODELS = call(
    np.array([[1.0, 0.0, 5.0], [3.0, 0.0, 9.0]]),
    np.array([0.0, 3.0, 7.0]),
    np.array([2.0, 2.0, 9.0]),
)


def fitted_models(rng):
    for repeats, m in ((3, 5), (6, 4), (4, 4)):
        truth = rng.uniform(0, 9, size=m)
        predictions = truth + rng.normal(scale=2, size=m) + rng.normal(size=(repeats, m))
        yield call(predictions.round(2), truth.round(2), (truth + rng.normal(size=m)).round(2))


def term(position, name, result, *arguments):
    first, second, third = result
    return {name: (first, second, third)[position]}


def the_bias(result, *arguments):
    return term(0, "bias²", result)


def the_variance(result, *arguments):
    return term(1, "variance", result)


def the_noise(result, *arguments):
    return term(2, "noise", result)


@decompose.part(points=2, view=the_bias, examples=[TWO_MODELS])
def bias(rng):
    """The first number: how far the average model is from the truth."""
    yield from fitted_models(rng)


@decompose.part(points=2, view=the_variance, examples=[TWO_MODELS])
def variance(rng):
    """The second number: how much the models disagree."""
    yield from fitted_models(rng)


@decompose.part(points=1, view=the_noise, examples=[TWO_MODELS])
def noise(rng):
    """The third number: how far the targets are from the truth."""
    yield from fitted_models(rng)


@decompose.mistake
def bias_not_squared(predictions, truth, y):
    """The first number is the mean signed bias, in which too high at one point cancels too low at
    another. What does the decomposition do to each point's bias?"""
    _, variance, noise = ref.decompose(predictions, truth, y)
    return np.mean(predictions.mean(axis=0) - truth), variance, noise


@decompose.mistake
def bias_averaged_before_squaring(predictions, truth, y):
    """The bias is averaged over the test points and then squared, so errors in opposite
    directions cancel. Which should come first?"""
    _, variance, noise = ref.decompose(predictions, truth, y)
    return np.mean(predictions.mean(axis=0) - truth) ** 2, variance, noise


@decompose.mistake
def bias_against_noisy_targets(predictions, truth, y):
    """The bias is measured against the noisy targets, so even a perfect model would have some.
    What should the average model be compared with?"""
    _, variance, noise = ref.decompose(predictions, truth, y)
    return np.mean((predictions.mean(axis=0) - y) ** 2), variance, noise


@decompose.mistake
def bias_of_each_model(predictions, truth, y):
    """The first number is the squared error of the individual models, which includes their
    variance. Which single model does the bias describe?"""
    _, variance, noise = ref.decompose(predictions, truth, y)
    return np.mean((predictions - truth) ** 2), variance, noise


@decompose.mistake
def variance_across_points(predictions, truth, y):
    """This variance is how much each model changes from one test point to another. Identical
    models should have none: along which axis do the models differ?"""
    bias, _, noise = ref.decompose(predictions, truth, y)
    return bias, predictions.var(axis=1).mean(), noise


@decompose.mistake
def variance_of_the_whole_table(predictions, truth, y):
    """This is the variance of all the predictions together, which includes the rise and fall of
    the curve itself. Around which mean should each test point's predictions vary?"""
    bias, _, noise = ref.decompose(predictions, truth, y)
    return bias, predictions.var(), noise


@decompose.mistake
def noise_is_the_spread_of_y(predictions, truth, y):
    """The third number is the variance of y, much of which x can explain. Around what does the
    noise scatter the targets?"""
    bias, variance, _ = ref.decompose(predictions, truth, y)
    return bias, variance, y.var()


@decompose.mistake
def noise_centered_again(predictions, truth, y):
    """The third number is the variance of y - truth, which subtracts the mean of those differences
    before squaring. Their true mean is known to be 0: what does the formula average?"""
    bias, variance, _ = ref.decompose(predictions, truth, y)
    return bias, variance, np.var(y - truth)


@decompose.mistake
def divisor_is_one_less(predictions, truth, y):
    """The variance here divides by repeats - 1. Which divisor does the docstring ask for?"""
    bias, _, noise = ref.decompose(predictions, truth, y)
    return bias, predictions.var(axis=0, ddof=1).mean(), noise


@decompose.also_right
def decompose_with_loops(predictions, truth, y):
    terms = [
        ((statistics.fmean(at) - true) ** 2, statistics.pvariance(at), (target - true) ** 2)
        for at, true, target in zip(predictions.T.tolist(), truth, y, strict=True)
    ]
    return np.mean(terms, axis=0)


def terms_by_window(harvests, X_probe, truth, ddof=0):
    """One row [k, bias², variance] for each k, from the least sum to the greatest."""
    rows = []
    for k in (1, 2, 4, 8, 16, 32):
        predictions = np.array([ref.moving_average(k)(*harvest)(X_probe) for harvest in harvests])
        bias_squared = np.mean((predictions.mean(axis=0) - truth) ** 2)
        rows.append([k, bias_squared, predictions.var(axis=0, ddof=ddof).mean()])
    return sorted(rows, key=lambda row: row[1] + row[2])


best_window = Value(ref.best_window, points=3, within=0.001)


@best_window.data
def thirty_harvests(rng):
    """Harvests with a clear best k. Their size is drawn too, since the best k depends on it."""
    while True:
        n = rng.integers(40, 121)
        harvests = [ref.orchard(n, rng) for _ in range(30)]
        X_probe, y_probe = ref.orchard(200, rng)
        best, second, *_ = terms_by_window(harvests, X_probe, ref.true_sugar(X_probe))
        if sum(second[1:]) - sum(best[1:]) > 0.01:
            return call(harvests, X_probe, y_probe)


@best_window.mistake
def noisy_targets_as_truth(harvests, X_probe, y_probe):
    """This bias² is measured from the noisy `y_probe`, so it includes the noise. Which function
    gives the truth?"""
    return terms_by_window(harvests, X_probe, y_probe)[0]


@best_window.mistake
def sample_variance(harvests, X_probe, y_probe):
    """This variance divides by 29. What does `decompose` divide by?"""
    return terms_by_window(harvests, X_probe, ref.true_sugar(X_probe), ddof=1)[0]


@best_window.mistake
def least_bias(harvests, X_probe, y_probe):
    """This k has the least bias². Does it have the least sum?"""
    return min(terms_by_window(harvests, X_probe, ref.true_sugar(X_probe)), key=lambda row: row[1])


@best_window.mistake
def terms_swapped(harvests, X_probe, y_probe):
    """These are the right two terms in the other order."""
    k, bias_squared, variance = terms_by_window(harvests, X_probe, ref.true_sugar(X_probe))[0]
    return [k, variance, bias_squared]


@best_window.also_right
def without_decompose(harvests, X_probe, y_probe):
    return terms_by_window(harvests, X_probe, ref.true_sugar(X_probe))[0]


finite_class_bound = Exercise(ref.finite_class_bound)


def confidence(rng):
    return round(rng.uniform(0.01, 0.2), 3)


@finite_class_bound.part(points=3, examples=[call(0.1, 100, 1000, 0.05), call(0.5, 1, 2, 0.05)])
def small_classes(rng):
    """From one hypothesis to thousands, and bounds both below and above 1."""
    for size, n in ((1, 200), (int(rng.integers(2, 99)), 900), (int(rng.integers(999, 9999)), 3)):
        risk = round(rng.uniform(0.05, 0.4), 3)
        yield call(risk, size, int(rng.integers(n // 2, n + 1)), confidence(rng))


@finite_class_bound.part(points=1, examples=[call(0.0, 10**20, 1000, 0.05)])
def huge_classes(rng):
    """Classes too large for a 64-bit integer."""
    for bits in rng.integers(70, 200, size=3).tolist():
        yield call(0.0, 2**bits, int(rng.integers(500, 9000)), confidence(rng))


@finite_class_bound.mistake
def risk_divided_again(training_risk, size, n, delta):
    """The training risk is divided by n. Is it a total, or already a mean?"""
    return ref.finite_class_bound(training_risk / n, size, n, delta)


@finite_class_bound.mistake
def logarithms_in_base_two(training_risk, size, n, delta):
    """These logarithms are in base 2. The bound comes from undoing a power of which number?"""
    return training_risk + math.sqrt(math.log2(size / delta) / (2 * n))


@finite_class_bound.mistake
def square_root_left_out(training_risk, size, n, delta):
    """The term added here is ε², not ε. What was the last step in solving for ε?"""
    return training_risk + math.log(size / delta) / (2 * n)


@finite_class_bound.mistake
def multiplied_by_n(training_risk, size, n, delta):
    """This bound gets worse with more data. How does Python read a / 2 * n?"""
    return training_risk + math.sqrt(math.log(size / delta) / 2 * n)


@finite_class_bound.mistake
def size_too_large_for_numpy(training_risk, size, n, delta):
    """Your formula works until the class is too large for a 64-bit integer. The docstring says
    which logarithm can cope with that."""
    return training_risk + np.sqrt((np.log(size) + np.log(1 / delta)) / (2 * n))


@finite_class_bound.also_right
def bound_with_floats(training_risk, size, n, delta):
    return training_risk + (np.log(float(size) / delta) / n / 2) ** 0.5


samples_needed = Exercise(ref.samples_needed)


def unrounded(size, epsilon, delta):
    return math.log(size / delta) / (2 * epsilon**2)


def targets(rng):
    for size in (1, int(rng.integers(2, 99)), int(rng.integers(999, 9999))):
        while True:
            epsilon, delta = round(rng.uniform(0.03, 0.08), 3), confidence(rng)
            # Clear of whole numbers, and such that rounding to the nearest is rounding down.
            if 0.05 < unrounded(size, epsilon, delta) % 1 < 0.45:
                break
        yield call(size, epsilon, delta)


@samples_needed.part(points=2, rtol=0.01, examples=[call(100, 0.1, 0.05), call(2, 0.05, 0.4)])
def formula(rng):
    """Within 1% of the right number."""
    yield from targets(rng)


@samples_needed.part(points=1, examples=[call(1, 0.2, 0.05)])
def whole_number(rng):
    """Exactly the smallest whole number that is enough."""
    yield from targets(rng)


@samples_needed.mistake
def rounded_down(size, epsilon, delta):
    """This is one example too few: the square-root term is still just above epsilon. Which way
    must you round?"""
    return int(unrounded(size, epsilon, delta))


@samples_needed.mistake
def not_rounded(size, epsilon, delta):
    """The formula is right, but nobody can collect a fraction of an example."""
    return unrounded(size, epsilon, delta)


@samples_needed.mistake
def epsilon_not_squared(size, epsilon, delta):
    """Here half the gap takes only twice the data. What happens to epsilon when you undo the
    square root?"""
    return math.ceil(math.log(size / delta) / (2 * epsilon))


@samples_needed.mistake
def two_left_out(size, epsilon, delta):
    """This is about twice as many examples as are needed. What multiplies n in the bound?"""
    return math.ceil(2 * unrounded(size, epsilon, delta))


@samples_needed.also_right
def by_counting_up(size, epsilon, delta):
    n = 1
    while math.sqrt(math.log(size / delta) / (2 * n)) > epsilon:
        n += 1
    return n


count_behaviors = Exercise(ref.count_behaviors)


def at_least(threshold, X):
    return (X[:, 0] >= threshold).astype(int)


def between(ends, X):
    return ((ends[0] <= X[:, 0]) & (X[:, 0] <= ends[1])).astype(int)


@count_behaviors.part(points=2, examples=[call(at_least, [0.0, 1.2, 1.7, 5.0], column(1, 2))])
def ordered_thresholds(rng):
    """Thresholds in increasing order."""
    for n in (4, 6, 9, 12):
        thresholds = np.sort(rng.uniform(0, 9, size=n + 3)).round(3).tolist()
        yield call(at_least, thresholds, rng.uniform(0, 9, size=(n, 1)).round(2))


@count_behaviors.part(
    points=2, examples=[call(between, [[0, 1], [2, 3], [1, 1], [0, 3], [2, 2]], column(1, 2))]
)
def shuffled_intervals(rng):
    """Intervals in any order, some of them repeated."""
    for n in (4, 5, 7):
        ends = np.sort(rng.uniform(0, 9, size=(16, 2))).round(3)
        X = column(*rng.permutation(np.linspace(1, 8, n)))
        yield call(between, rng.permutation(np.vstack([ends, ends[:3]])).tolist(), X)


@count_behaviors.mistake
def parameters_counted(classify, parameters, X):
    """This is the number of parameter settings. Can two settings label every row alike?"""
    return len(parameters)


@count_behaviors.mistake
def positives_counted(classify, parameters, X):
    """This treats two labelings as alike when they have the same number of 1s. Are [1, 0] and
    [0, 1] the same behavior?"""
    return len({sum(classify(parameter, X)) for parameter in parameters})


@count_behaviors.mistake
def only_neighbors_compared(classify, parameters, X):
    """This counts a behavior as new whenever it differs from the one just before. Could it have
    appeared earlier?"""
    labelings = [list(classify(parameter, X)) for parameter in parameters]
    return 1 + sum(before != after for before, after in pairwise(labelings))


@count_behaviors.also_right
def behaviors_with_a_list(classify, parameters, X):
    seen = []
    for parameter in parameters:
        if (labels := list(classify(parameter, X))) not in seen:
            seen.append(labels)
    return len(seen)


@count_behaviors.also_right
def behaviors_with_unique(classify, parameters, X):
    return len(np.unique([classify(parameter, X) for parameter in parameters], axis=0))
