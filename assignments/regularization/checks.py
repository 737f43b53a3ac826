import math

import numpy as np

from clements.authoring import Exercise, Value, call, reference
from clements_datasets import load_diabetes

ref = reference(__file__)

ROWS = np.array([[1.0, 2.0], [3.0, 0.0], [0.0, 1.0]])
LABELS = np.array([1, 0, 1])
WEIGHTS = np.array([2.0, -3.0])
SHAPES = ((5, 2), (4, 4), (8, 3))


def signed(rng, low, high, size):
    """Numbers of both signs, in random order, with sizes between low and high."""
    return rng.permutation(np.resize([-1, 1], size)) * rng.uniform(low, high, size)


def problem(rng, n, d):
    """X, y, w and b, with moderate scores and no parameter near zero."""
    X, y = rng.uniform(-2, 2, (n, d)), rng.permutation(np.resize([1, 0, 1], n))
    return X, y, signed(rng, 0.4, 1.5, d), rng.choice([-1, 1]) * rng.uniform(0.5, 1.5)


def loss(X, y, w, b):
    return ref.map_objective(X, y, w, b, 0.0)


def loss_gradient(X, y, w, b):
    return ref.l2_gradient(X, y, w, b, 0.0)


gaussian_log_prior = Exercise(ref.gaussian_log_prior)


@gaussian_log_prior.part(points=3, examples=[call(np.array([1.0, -2.0]), 4.0)])
def ordinary(rng):
    """A few weights, under narrow and wide priors."""
    for d, variance in ((2, 0.4), (3, 2.0), (6, 5.0)):
        yield call(signed(rng, 0.4, 2, d), variance * rng.uniform(0.8, 1.2))


@gaussian_log_prior.part(points=1, examples=[call(np.array([100.0]), 1.0)])
def stability(rng):
    """Weights so unlikely that their density rounds to 0."""
    for d in (1, 2, 5):
        yield call(signed(rng, 60, 100, d), rng.uniform(0.5, 2))


@gaussian_log_prior.mistake
def constant_left_out(w, variance):
    """This is the exponent alone. What became of the factor in front of each exponential?"""
    return -np.sum(w**2) / (2 * variance)


@gaussian_log_prior.mistake
def constant_counted_once(w, variance):
    """The normalizing constant is counted once. How many factors does the product have?"""
    return -np.sum(w**2) / (2 * variance) - np.log(2 * np.pi * variance) / 2


@gaussian_log_prior.mistake
def variance_as_deviation(w, variance):
    """This treats the argument as a standard deviation. Is it already a square?"""
    return ref.gaussian_log_prior(w, variance**2)


@gaussian_log_prior.mistake
def density_underflows(w, variance):
    """Likely weights are right, but unlikely ones give -inf, as when the density rounds to 0
    before its logarithm is taken. What is the logarithm of an exponential?"""
    return np.log(np.prod(np.exp(-(w**2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)))


@gaussian_log_prior.mistake
def variance_squared_in_the_exponent(w, variance):
    """The constant is right, but the exponent divides by the square of the variance. Is the
    argument s, or s²?"""
    return -np.sum(w**2) / (2 * variance**2) - len(w) / 2 * np.log(2 * np.pi * variance)


@gaussian_log_prior.mistake
def multiplied_by_the_variance(w, variance):
    """The exponent is multiplied by the variance, not divided by it. How does Python read
    a / 2 * variance?"""
    return -np.sum(w**2) / 2 * variance - len(w) / 2 * np.log(2 * np.pi * variance)


@gaussian_log_prior.also_right
def weight_by_weight(w, variance):
    return sum(-x * x / variance / 2 - math.log(math.sqrt(math.tau * variance)) for x in w)


penalty_strength = Exercise(ref.penalty_strength)


@penalty_strength.part(points=2, examples=[call(4.0, 10), call(0.2, 50)])
def ordinary(rng):
    """Narrow and wide priors, with few and many rows."""
    for variance, n in ((0.3, 10), (2.0, 40), (6.0, 100)):
        yield call(variance * rng.uniform(0.8, 1.2), int(rng.integers(n, 2 * n)))


@penalty_strength.mistake
def variance_as_strength(variance, n):
    """This is the variance itself. Should a wider prior pull harder on the weights, or less
    hard?"""
    return variance


@penalty_strength.mistake
def for_a_summed_loss(variance, n):
    """This would be right if the loss were a sum. What happens to the prior's term when the sum
    becomes a mean?"""
    return 1 / variance


@penalty_strength.mistake
def half_counted_twice(variance, n):
    """This is half the answer. Both formulas have a factor of 1/2: does λ need one too?"""
    return 1 / (2 * n * variance)


@penalty_strength.mistake
def grows_with_the_variance(variance, n):
    """This λ grows with the variance. Should a wider prior pull harder on the weights? If your
    formula says no, check its parentheses."""
    return variance / n


@penalty_strength.mistake
def grows_with_n(variance, n):
    """This λ grows with n. What must you do to n L(w, b) to leave L(w, b)? If your formula does
    that, check its parentheses."""
    return n / variance


@penalty_strength.mistake
def variance_squared(variance, n):
    """This treats the argument as a standard deviation. Is it already a square?"""
    return 1 / (n * variance**2)


@penalty_strength.also_right
def in_two_steps(variance, n):
    return np.reciprocal(variance) / n


# The tolerance lets a small epsilon inside the logarithm cost the stability part alone.
map_objective = Exercise(ref.map_objective, rtol=1e-4)


@map_objective.part(points=1, examples=[call(ROWS, LABELS, WEIGHTS, 1.0, 0.0)])
def no_penalty(rng):
    """lam = 0, which leaves the loss alone."""
    for n, d in SHAPES:
        yield call(*problem(rng, n, d), 0.0)


@map_objective.part(points=3, examples=[call(ROWS, LABELS, WEIGHTS, 1.0, 0.5)])
def ordinary(rng):
    """Moderate scores, with a penalty."""
    for n, d in SHAPES:
        yield call(*problem(rng, n, d), rng.uniform(0.2, 0.8))


def unless_capped(value, *arguments):
    """Every usual epsilon caps these losses below 20, so all such results count as one."""
    return {"the loss, or 20 if it is less": 20.0 if 0 <= np.asarray(value).item() < 20 else value}


@map_objective.part(
    points=1,
    view=unless_capped,
    examples=[call(np.ones((2, 1)), np.array([0, 1]), np.array([1000.0]), 0.0, 0.0)],
)
def stability(rng):
    """Scores in the thousands, with lam = 0."""
    for n in (4, 5, 8):
        X = np.resize([1, -1], n)[:, None] * rng.uniform(1, 2, (n, 2))
        yield call(X, np.resize([1, 1, 0, 0], n), rng.uniform(500, 2000, 2), rng.normal(), 0.0)


@map_objective.mistake
def intercept_penalized(X, y, w, b, lam):
    """This charges for b as well. Which parameters is the prior about?"""
    return loss(X, y, w, b) + lam / 2 * (w @ w + b**2)


@map_objective.mistake
def first_weight_skipped(X, y, w, b, lam):
    """The first weight goes unpenalized. Some books keep the intercept there, but where is ours?"""
    return loss(X, y, w, b) + lam / 2 * np.sum(w[1:] ** 2)


@map_objective.mistake
def penalty_subtracted(X, y, w, b, lam):
    """Large weights lower this objective. We minimize it, so what should they do to it?"""
    return loss(X, y, w, b) - lam / 2 * (w @ w)


@map_objective.mistake
def half_left_out(X, y, w, b, lam):
    """The loss is right, but the penalty is twice too large. Look at its coefficient in J."""
    return loss(X, y, w, b) + lam * (w @ w)


@map_objective.mistake
def norm_not_squared(X, y, w, b, lam):
    """This penalizes the length of w. For w = (3, 4), should the penalty use 5 or 25?"""
    return loss(X, y, w, b) + lam / 2 * np.linalg.norm(w)


@map_objective.mistake
def penalty_averaged(X, y, w, b, lam):
    """The penalty is divided by n here. Hasn't λ already taken account of n?"""
    return loss(X, y, w, b) + lam / (2 * len(y)) * (w @ w)


@map_objective.mistake
def loss_summed(X, y, w, b, lam):
    """The loss here is the total over the rows. Should it change if every row appears twice?"""
    return len(y) * loss(X, y, w, b) + lam / 2 * (w @ w)


@map_objective.mistake
def exponential_overflows(X, y, w, b, lam):
    """Moderate scores are right, but huge ones give infinity. exp overflows past 709, even if a
    logarithm comes next. Which NumPy function takes both steps at once?"""
    z = X @ w + b
    return np.mean(np.log(1 + np.exp(z)) - y * z) + lam / 2 * (w @ w)


@map_objective.mistake
def clipped(X, y, w, b, lam):
    """The cost of a confidently wrong row is capped, as it is by clipping or a small epsilon.
    It should keep growing with the score. Can you avoid forming the probability?"""
    p = np.clip(1 / (1 + np.exp(-(X @ w + b))), 1e-15, 1 - 1e-15)
    return -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p)) + lam / 2 * (w @ w)


@map_objective.mistake
def log_of_saturated_probability(X, y, w, b, lam):
    """Moderate scores are right, but huge ones give NaN, as when a probability rounds to exactly
    0 or 1 before its logarithm is taken. Can you work from the score instead?"""
    p = 1 / (1 + np.exp(-(X @ w + b)))
    return -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p)) + lam / 2 * (w @ w)


@map_objective.also_right
def from_margins(X, y, w, b, lam):
    total = 0.0
    for row, label in zip(X, y, strict=True):
        margin = (2 * label - 1) * (sum(row * w) + b)
        total += max(-margin, 0) + math.log1p(math.exp(-abs(margin)))
    return total / len(y) + lam * sum(x * x for x in w) / 2


l2_gradient = Exercise(ref.l2_gradient)


@l2_gradient.part(points=2, examples=[call(ROWS, LABELS, WEIGHTS, 1.0, 0.0)])
def no_penalty(rng):
    """lam = 0, which leaves the gradient of the loss alone."""
    for n, d in SHAPES:
        yield call(*problem(rng, n, d), 0.0)


@l2_gradient.part(points=2, examples=[call(ROWS, LABELS, WEIGHTS, 1.0, 0.5)])
def ordinary(rng):
    """Weights of both signs, with a penalty."""
    for n, d in SHAPES:
        yield call(*problem(rng, n, d), rng.uniform(0.2, 0.8))


@l2_gradient.mistake
def lam_ignored(X, y, w, b, lam):
    """This is the gradient of the loss alone. What does the penalty add?"""
    return loss_gradient(X, y, w, b)


@l2_gradient.mistake
def intercept_decays(X, y, w, b, lam):
    """grad_w is right, but grad_b has a penalty term. Does b appear in the penalty?"""
    grad_w, grad_b = loss_gradient(X, y, w, b)
    return grad_w + lam * w, grad_b + lam * b


@l2_gradient.mistake
def penalty_for_derivative(X, y, w, b, lam):
    """This adds the value of the penalty to every entry, not its slope. Which sign should the
    term have for a negative weight?"""
    grad_w, grad_b = loss_gradient(X, y, w, b)
    return grad_w + lam / 2 * (w @ w), grad_b


@l2_gradient.mistake
def decay_doubled(X, y, w, b, lam):
    """The penalty's term is twice too large. What does the 1/2 in J do to the derivative?"""
    return ref.l2_gradient(X, y, w, b, 2 * lam)


@l2_gradient.mistake
def decay_averaged(X, y, w, b, lam):
    """The penalty's term is divided by n. Is the penalty inside the mean in J?"""
    return ref.l2_gradient(X, y, w, b, lam / len(y))


@l2_gradient.mistake
def loss_not_averaged(X, y, w, b, lam):
    """The loss's terms are n times too large. The loss is a mean, so what is its gradient?"""
    grad_w, grad_b = loss_gradient(X, y, w, b)
    return len(y) * grad_w + lam * w, len(y) * grad_b


@l2_gradient.mistake
def scores_for_probabilities(X, y, w, b, lam):
    """These errors compare the label with the score. What is p in the formula?"""
    errors = X @ w + b - y
    return X.T @ errors / len(y) + lam * w, errors.mean()


@l2_gradient.also_right
def accumulated(X, y, w, b, lam):
    grad_w, grad_b = [lam * weight for weight in w], 0.0
    for row, label in zip(X, y, strict=True):
        error = ((1 + math.tanh((sum(row * w) + b) / 2)) / 2 - label) / len(y)
        grad_w = [g + error * x for g, x in zip(grad_w, row, strict=True)]
        grad_b += error
    return grad_w, grad_b


fit_l2 = Exercise(ref.fit_l2)


def fits(rng, step_counts):
    for (n, d), steps in zip(SHAPES, step_counts, strict=True):
        yield call(*problem(rng, n, d), rng.uniform(0.1, 0.2), rng.uniform(0.2, 0.4), steps)


@fit_l2.part(points=2, examples=[call(ROWS, LABELS, WEIGHTS, 1.0, 0.2, 0.25, 1)])
def one_step(rng):
    """A single step from a given start."""
    yield from fits(rng, (1, 1, 1))


@fit_l2.part(points=2, examples=[call(ROWS, LABELS, WEIGHTS, 1.0, 0.2, 0.25, 3)])
def several_steps(rng):
    """Each step starts where the last one ended."""
    yield from fits(rng, (2, 4, 7))


@fit_l2.mistake
def decayed_twice(X, y, w, b, lam, step_size, steps):
    """The weights decay twice as fast as they should. Does the gradient of J already hold the
    decay?"""
    for _ in range(steps):
        grad_w, grad_b = ref.l2_gradient(X, y, w, b, lam)
        w, b = (1 - step_size * lam) * w - step_size * grad_w, b - step_size * grad_b
    return w, b


@fit_l2.mistake
def decay_without_step_size(X, y, w, b, lam, step_size, steps):
    """Each step takes the fraction λ off the weights, whatever the step size. How much should a
    tiny step take?"""
    for _ in range(steps):
        grad_w, grad_b = loss_gradient(X, y, w, b)
        w, b = (1 - lam) * w - step_size * grad_w, b - step_size * grad_b
    return w, b


@fit_l2.mistake
def start_ignored(X, y, w, b, lam, step_size, steps):
    """This is where a fit from zero ends. What are the arguments w and b for?"""
    return ref.fit_l2(X, y, np.zeros(len(w)), 0.0, lam, step_size, steps)


@fit_l2.mistake
def stops_after_one_step(X, y, w, b, lam, step_size, steps):
    """This is the result of one step, though more were asked for. Does the loop end early, or
    does each pass begin again from the start?"""
    return ref.fit_l2(X, y, w, b, lam, step_size, 1)


@fit_l2.mistake
def uphill(X, y, w, b, lam, step_size, steps):
    """These steps climb the objective. Which way does a gradient point?"""
    return ref.fit_l2(X, y, w, b, lam, -step_size, steps)


@fit_l2.mistake
def stale_gradient(X, y, w, b, lam, step_size, steps):
    """Every step repeats the first one. Is the slope still the same once you have moved?"""
    return ref.fit_l2(X, y, w, b, lam, steps * step_size, 1)


@fit_l2.also_right
def as_decay(X, y, w, b, lam, step_size, steps):
    w = list(w)
    for _ in range(steps):
        grad_w, grad_b = loss_gradient(X, y, np.array(w), b)
        for j in range(len(w)):
            w[j] = (1 - step_size * lam) * w[j] - step_size * grad_w[j]
        b -= step_size * grad_b
    return w, b


soft_threshold = Exercise(ref.soft_threshold)


@soft_threshold.part(points=2, examples=[call(np.array([3.0, -2.0, 1.5]), 1.0)])
def large_entries(rng):
    """Entries of both signs that survive."""
    for d in (2, 4, 7):
        yield call(signed(rng, 1.5, 4, d), rng.uniform(0.2, 1.2))


@soft_threshold.part(points=1, examples=[call(np.array([0.5, -0.25, 0.0, 1.0, -3.0]), 1.0)])
def small_entries(rng):
    """Entries that reach zero, or begin there, beside ones that do not."""
    for d in (2, 3, 5):
        amount = rng.uniform(0.5, 2)
        v = np.concatenate([signed(rng, 0.1, 0.9, d), [0, 1, -1], signed(rng, 1.5, 3, 2)])
        yield call(rng.permutation(v) * amount, amount)


@soft_threshold.mistake
def hard_threshold(v, amount):
    """Small entries become 0, but large ones do not move. Should they pay the penalty too?"""
    return np.where(np.abs(v) > amount, v, 0.0)


@soft_threshold.mistake
def crosses_zero(v, amount):
    """Small entries pass through 0 and come out with the other sign. Where should they stop?"""
    return v - amount * np.sign(v)


@soft_threshold.mistake
def sign_lost(v, amount):
    """The sizes are right, but negative entries come out positive. Which side of 0 were they on?"""
    return np.maximum(np.abs(v) - amount, 0)


@soft_threshold.mistake
def negatives_erased(v, amount):
    """Every negative entry becomes 0, however large. Is a weight of -3 a small weight?"""
    return np.maximum(v - amount, 0)


@soft_threshold.mistake
def negatives_pushed_away(v, amount):
    """Negative entries move away from 0. Which way is 0 from -3?"""
    return np.where(np.abs(v) > amount, v - amount, 0.0)


@soft_threshold.mistake
def array_as_one_truth_value(v, amount):
    """NumPy raises this error when a whole array is used as one True or False, as by `if` or
    Python's `max`. Which NumPy functions decide entry by entry?"""
    return np.sign(v) * max(np.abs(v) - amount, 0)


@soft_threshold.also_right
def three_cases(v, amount):
    return [x - amount if x > amount else x + amount if x < -amount else 0 for x in v]


@soft_threshold.also_right
def by_clipping(v, amount):
    return v - np.clip(v, -amount, amount)


fit_l1 = Exercise(ref.fit_l1)


@fit_l1.part(points=3, examples=[call(ROWS, LABELS, WEIGHTS, 1.0, 0.2, 0.5, 2)])
def ordinary(rng):
    """A few steps with a mild penalty."""
    yield from fits(rng, (1, 3, 5))


@fit_l1.part(points=2, examples=[call(ROWS, LABELS, np.array([2.0, 0.25]), 1.0, 1.0, 0.5, 1)])
def exact_zeros(rng):
    """A penalty strong enough to remove the weight of a faint feature."""
    for (n, d), steps in zip(SHAPES, (1, 2, 3), strict=True):
        X, y, w, b = problem(rng, n, d)
        faint = np.where(np.arange(d) == rng.integers(d), 0.02, 1)
        yield call(X * faint, y, 2 * w * faint, b, rng.uniform(0.4, 0.6), 0.4, steps)


@fit_l1.mistake
def threshold_without_step_size(X, y, w, b, lam, step_size, steps):
    """Each step thresholds by λ, whatever the step size. How far should the penalty pull during
    a tiny step?"""
    return ref.fit_l1(X, y, w, b, lam / step_size, step_size, steps)


@fit_l1.mistake
def both_penalties(X, y, w, b, lam, step_size, steps):
    """These weights are decayed as well as thresholded. Which function's gradient should the
    first move follow?"""
    for _ in range(steps):
        grad_w, grad_b = ref.l2_gradient(X, y, w, b, lam)
        w = ref.soft_threshold(w - step_size * grad_w, step_size * lam)
        b = b - step_size * grad_b
    return w, b


@fit_l1.mistake
def intercept_thresholded(X, y, w, b, lam, step_size, steps):
    """The intercept is pulled toward 0 along with the weights. Is it in the penalty?"""
    for _ in range(steps):
        grad_w, grad_b = loss_gradient(X, y, w, b)
        w = ref.soft_threshold(w - step_size * grad_w, step_size * lam)
        b = ref.soft_threshold(b - step_size * grad_b, step_size * lam)
    return w, b


@fit_l1.mistake
def subgradient_steps(X, y, w, b, lam, step_size, steps):
    """These steps pull each weight by a fixed amount according to its old sign, so small weights
    hop across 0. Which operation stops them there?"""
    for _ in range(steps):
        grad_w, grad_b = loss_gradient(X, y, w, b)
        w, b = w - step_size * (grad_w + lam * np.sign(w)), b - step_size * grad_b
    return w, b


@fit_l1.mistake
def thresholded_once(X, y, w, b, lam, step_size, steps):
    """The weights are thresholded only once, after the last step. How often should the penalty
    pull?"""
    w, b = ref.fit_l2(X, y, w, b, 0.0, step_size, steps)
    return ref.soft_threshold(w, step_size * lam), b


@fit_l1.mistake
def thresholded_first(X, y, w, b, lam, step_size, steps):
    """The threshold comes before the gradient step here, which then moves the zeros off zero.
    Which of the two moves should come last?"""
    for _ in range(steps):
        w, b = ref.fit_l2(X, y, ref.soft_threshold(w, step_size * lam), b, 0.0, step_size, 1)
    return w, b


@fit_l1.also_right
def one_weight_at_a_time(X, y, w, b, lam, step_size, steps):
    for _ in range(steps):
        moved, b = ref.fit_l2(X, y, np.array(w), b, 0.0, step_size, 1)
        w = [math.copysign(max(abs(x) - step_size * lam, 0), x) for x in moved]
    return w, b


regularization_path = Exercise(ref.regularization_path)


def toy_fit(w, b, lam):
    """Not a real fit: its result shows where it started and which λ it was given."""
    return np.asarray(w) / 2 + lam * np.arange(1, len(w) + 1) * (-1) ** np.arange(len(w)), b - lam


def falling(rng, m):
    return np.cumsum(rng.uniform(0.2, 1, m))[::-1].copy()


@regularization_path.part(points=2, examples=[call(toy_fit, np.array([8.0, 2.0, 1.0]), 2)])
def falling_order(rng):
    """Falling λs. The fit is a toy that returns w / 2 + lam × (1, -2, 3, ...) and b - lam."""
    for m, d in ((2, 3), (4, 2), (5, 5)):
        yield call(toy_fit, falling(rng, m), d)


@regularization_path.part(points=2, examples=[call(toy_fit, np.array([2.0, 1.0, 8.0]), 2)])
def any_order(rng):
    """Rising or mixed λs, with the same toy fit."""
    for order in ([2, 0, 3, 1], [2, 1, 0], [1, 4, 0, 2, 3]):
        yield call(toy_fit, falling(rng, len(order))[order], int(rng.integers(1, 4)))


@regularization_path.mistake
def cold_starts(fit, lams, d):
    """Every fit here starts from zero. What is the best guess once one λ has been fitted?"""
    results = [fit(np.zeros(d), 0.0, lam) for lam in lams]
    return [w for w, _ in results], [b for _, b in results]


@regularization_path.mistake
def intercept_restarts(fit, lams, d):
    """The weights are carried from fit to fit, but b starts from 0 each time."""
    return ref.regularization_path(lambda w, b, lam: fit(w, 0.0, lam), lams, d)


@regularization_path.mistake
def fitted_in_given_order(fit, lams, d):
    """The fits run in the order of lams. For which λ is zero the best starting point?"""
    W, intercepts = [np.zeros(d)], [0.0]
    for lam in lams:
        w, b = fit(W[-1], intercepts[-1], lam)
        W.append(w)
        intercepts.append(b)
    return W[1:], intercepts[1:]


@regularization_path.mistake
def returned_in_fitting_order(fit, lams, d):
    """The fits are right, but they are listed from the largest λ down. Which λ will the caller
    think row 0 belongs to?"""
    return ref.regularization_path(fit, np.sort(lams)[::-1], d)


@regularization_path.mistake
def sorted_again_to_unsort(fit, lams, d):
    """The fits are right, but some are in the wrong rows, as if the sorting order were applied a
    second time to undo it. Which row does the fit for lams[i] belong in?"""
    order = np.argsort(-lams)
    W, intercepts = ref.regularization_path(fit, lams[order], d)
    return W[order], intercepts[order]


@regularization_path.mistake
def smallest_first(fit, lams, d):
    """The fits run from the smallest λ up. For which λ is zero the best starting point?"""
    return ref.regularization_path(lambda w, b, lam: fit(w, b, -lam), -lams, d)


@regularization_path.also_right
def with_a_dictionary(fit, lams, d):
    found, latest = {}, (np.zeros(d), 0)
    for lam in sorted(lams, reverse=True):
        found[lam] = latest = fit(*latest, lam)
    return [list(found[lam][0]) for lam in lams], [found[lam][1] for lam in lams]


PEOPLE = load_diabetes()
LAMS = np.array([0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0])


def exact_path(X, y):
    """The minimum of the objective at each λ, by Newton's method, which is far quicker."""
    A = np.column_stack([X, np.ones(len(X))])
    theta, fits = np.zeros(8), []
    for lam in LAMS[::-1]:
        penalty = np.diag([lam] * 7 + [0])
        for _ in range(6):
            p = 1 / (1 + np.exp(-A @ theta))
            curvature = A.T * (p * (1 - p)) @ A / len(y) + penalty
            theta = theta - np.linalg.solve(curvature, A.T @ (p - y) / len(y) + penalty @ theta)
        fits.append((theta[:-1], theta[-1]))
    return fits[::-1]


def least(losses):
    return [LAMS[np.argmin(losses)], min(losses)]


best_penalty = Value(ref.best_penalty, points=3, within=0.0006)


@best_penalty.data
def a_second_clinic(rng):
    """A clinic with a clear best λ, of which the model answer to the next question is true."""
    while True:
        rows = 80 + rng.choice(len(PEOPLE.y) - 80, 1080, replace=False)
        low, median, high = np.percentile(PEOPLE.X[rows[:80]], [25, 50, 75], axis=0)
        X, y = ((PEOPLE.X[rows] - median) / (high - low)).round(2), PEOPLE.y[rows]
        # With an outlier among the 80, steps of 0.5 would not settle.
        if y[:80].sum() < 8 or np.abs(X[:80]).max() > 6:
            continue
        losses = np.array([loss(X[80:], y[80:], *fit) for fit in exact_path(X[:80], y[:80])])
        excess = losses - losses.min()
        if excess[0] > 0.03 and excess[-1] > 0.01 and np.sort(excess)[1] > 0.002:
            return call(X[:80], y[:80], X[80:], y[80:])


@best_penalty.mistake
def judged_on_its_own_patients(own_X, own_y, other_X, other_y):
    """This is the least loss on the clinic's own patients. On whom should the models be judged?"""
    return least([loss(own_X, own_y, *fit) for fit in exact_path(own_X, own_y)])


@best_penalty.mistake
def penalty_counted(own_X, own_y, other_X, other_y):
    """This loss includes the penalty. Which `lam` makes `map_objective` the plain loss?"""
    fits = zip(exact_path(own_X, own_y), LAMS, strict=True)
    return least([ref.map_objective(other_X, other_y, *fit, lam) for fit, lam in fits])


@best_penalty.mistake
def fitted_to_the_strangers(own_X, own_y, other_X, other_y):
    """This is the loss of a model that was fitted to the strangers. Whose records does the clinic
    have?"""
    return least([loss(other_X, other_y, *fit) for fit in exact_path(other_X, other_y)])


@best_penalty.also_right
def fitted_to_the_end(own_X, own_y, other_X, other_y):
    return least([loss(other_X, other_y, *fit) for fit in exact_path(own_X, own_y)])


@best_penalty.also_right
def with_warm_starts(own_X, own_y, other_X, other_y):
    def fit(w, b, lam):
        return ref.fit_l2(own_X, own_y, w, b, lam, 0.5, 1000)

    fits = zip(*ref.regularization_path(fit, LAMS, 7), strict=True)
    return least([loss(other_X, other_y, w, b) for w, b in fits])
