import math

import numpy as np

from clements.authoring import Choice, Exercise, Value, call, reference
from clements_datasets import load_digits

ref = reference(__file__)

ROWS = np.array([[1.0, 2.0], [3.0, 2.0], [0.0, 4.0]])
WEIGHTS = np.array([1.0, -1.0])
SHAPES = ((5, 2), (4, 4), (8, 3))


def model(rng, n, d):
    """Rows, weights and an intercept whose scores stay far from overflow."""
    return rng.uniform(-2, 2, (n, d)), signed(rng, 0.3, 1.2, d), float(signed(rng, 0.5, 1.5))


def signed(rng, low, high, size=None):
    return rng.choice([-1, 1], size) * rng.uniform(low, high, size)


def labels(rng, n):
    """Both classes, in unequal numbers so that the intercept has a gradient."""
    return rng.permutation(np.resize([1, 0, 1], n))


def confident_rows(rng, n, scale):
    """Rows with scores near ±scale, labeled so that each class is both right and wrong."""
    X = np.resize([1, -1], n)[:, None] * rng.uniform(0.8, 1.0, (n, 2))
    return X, np.resize([1, 1, 0, 0], n), rng.uniform(0.4, 0.5, 2) * scale, rng.uniform(1, 2)


sigmoid = Exercise(ref.sigmoid)


@sigmoid.part(points=2, examples=[call(np.array([-1.0, 0.0, 2.0])), call(np.array([-0.5, 0.5]))])
def ordinary(rng):
    """Moderate scores of both signs."""
    for n in (3, 6, 10):
        yield call(np.resize([1, -1], n) * rng.uniform(0.2, 6, n))


@sigmoid.part(
    points=1, examples=[call(np.array([[0, 1], [-2, 3]])), call(np.array([[0.5], [-0.5]]))]
)
def integers_and_matrices(rng):
    """Scores stored as integers, and scores in two dimensions."""
    yield call(rng.integers(1, 6, 6) * np.resize([1, -1], 6))
    yield call(rng.uniform(-5, 5, (2, 3)))
    yield call(rng.integers(-5, 6, (3, 3)))


@sigmoid.part(points=1, examples=[call(np.array([-1000.0, 1.0, 1000.0]))])
def stability(rng):
    """Scores in the thousands, among moderate ones."""
    for n in (2, 4, 6):
        huge = np.resize([1, -1], n) * rng.uniform(800, 10_000, n)
        yield call(rng.permutation(np.append(huge, signed(rng, 0.2, 4, 2))))


@sigmoid.mistake
def exponent_sign(z):
    """These values fall as the score rises: they are σ(-z). Which way should a large positive
    score push the probability?"""
    return 1 / (1 + np.exp(z))


@sigmoid.mistake
def ratio_of_exponentials(z):
    """Moderate scores are right, but large positive ones give NaN, as infinity over infinity
    does. Can you write the same fraction so that at most its denominator grows?"""
    return np.exp(z) / (1 + np.exp(z))


@sigmoid.mistake
def missing_parentheses(z):
    """These values are 1 + exp(-z), which is never below 1. What should be in the denominator?"""
    return 1 / 1 + np.exp(-z)


@sigmoid.mistake
def integer_buffer(z):
    """Float scores work, but integer scores lose everything after the decimal point.
    Which dtype does an array have when it is made in the likeness of z?"""
    p = np.zeros_like(z)
    p[...] = 1 / (1 + np.exp(-z))
    return p


@sigmoid.mistake
def guard_reversed(z):
    """Moderate scores are right, but the two extremes have changed places.
    Which end of the curve is near 1?"""
    return np.where(z > 30, 0.0, np.where(z < -30, 1.0, 1 / (1 + np.exp(-z))))


@sigmoid.mistake
def scalar_if(z):
    """NumPy raises this error when a whole array is used as one True or False, as by `if`, `and`
    or `max`. How can each entry get its own decision, or can you do without one?"""
    if z >= 0:
        return 1 / (1 + np.exp(-z))
    return np.exp(z) / (1 + np.exp(z))


@sigmoid.mistake
def one_number_at_a_time(z):
    """This error comes from giving an array to something that takes one number, such as math.exp.
    Which exp works on every entry?"""
    return 1 / (1 + math.exp(-z))


@sigmoid.also_right
def as_written(z):
    return 1 / (1 + np.exp(-z))


@sigmoid.also_right
def tanh_in_a_loop(z):
    return np.reshape([(1 + math.tanh(score / 2)) / 2 for score in z.flat], z.shape).tolist()


probabilities = Exercise(ref.probabilities)


@probabilities.part(points=2, examples=[call(ROWS, WEIGHTS, 2.0)])
def ordinary(rng):
    """Several rows and features."""
    for n, d in SHAPES:
        yield call(*model(rng, n, d))


@probabilities.part(points=1, examples=[call(np.array([[2.0, 1.0]]), WEIGHTS, 0.0)])
def single_row_or_feature(rng):
    """One row or one feature, with an intercept of zero."""
    for n, d in ((1, 3), (4, 1), (1, 1)):
        X, w, _ = model(rng, n, d)
        yield call(X, w, 0.0)


@probabilities.mistake
def intercept_left_out(X, w, b):
    """These are the probabilities for b = 0. What should the model say when w is all zeros?"""
    return ref.sigmoid(X @ w)


@probabilities.mistake
def intercept_multiplied(X, w, b):
    """Here b stretches the scores. It should shift them, and so still matter when w·x is 0."""
    return ref.sigmoid(X @ w * b)


@probabilities.mistake
def intercept_outside(X, w, b):
    """Here b shifts the probability, which can then leave [0, 1]. What should it shift?"""
    return ref.sigmoid(X @ w) + b


@probabilities.mistake
def other_class(X, w, b):
    """These are the probabilities of class 0. Some books and slides give σ(z) to class 0;
    which class gets it here?"""
    return 1 - ref.sigmoid(X @ w + b)


@probabilities.mistake
def elementwise_product(X, w, b):
    """There is one value for each entry of X, but a row has only one score.
    What does a dot product do after multiplying?"""
    return ref.sigmoid(X * w + b)


@probabilities.mistake
def raw_scores(X, w, b):
    """These are the scores, which can be any numbers. What squeezes them between 0 and 1?"""
    return X @ w + b


@probabilities.also_right
def row_by_row(X, w, b):
    return [1 / (1 + math.exp(-sum(row * w) - b)) for row in X]


@probabilities.also_right
def as_a_column(X, w, b):
    return ref.sigmoid(X @ w[:, None] + b)


predict = Exercise(ref.predict)

LINE = np.array([[-2.0], [-0.75], [-0.25], [0.5], [2.0]])


def rows_scoring(rng, scores):
    """A model, and shuffled rows to which it gives these scores."""
    X, w, b = model(rng, len(scores), 3)
    X += np.outer(rng.permutation(scores) - X @ w - b, w) / (w @ w)
    return X, w, b


@predict.part(points=1, examples=[call(LINE, np.array([1.0]), 0.5)])
def ordinary(rng):
    """The default threshold, with no score near 0."""
    for n in (6, 8, 10):
        yield call(*rows_scoring(rng, np.append(signed(rng, 0.1, 3, n), [-0.2, 0.2])))


@predict.part(points=1, examples=[call(LINE, np.array([1.0]), 0.5, 0.8)])
def other_thresholds(rng):
    """Thresholds above and below one half."""
    for threshold in (rng.uniform(0.1, 0.3), rng.uniform(0.75, 0.8), rng.uniform(0.85, 0.95)):
        cut = math.log(threshold / (1 - threshold))
        scores = cut + np.append(signed(rng, 0.1, 3, 7), [-0.1, 0.1])
        yield call(*rows_scoring(rng, scores), threshold)


@predict.part(points=1, examples=[call(np.array([[0.0], [1.0], [3.0]]), np.array([1.0]), -1.0)])
def ties(rng):
    """Scores of exactly 0, at the default threshold."""
    for n in (7, 9, 11):
        shift, slope = rng.integers(1, 5, 2).astype(float)
        X = rng.permutation(np.resize([0.0, -1.0, 2.0], n))[:, None] + shift
        yield call(X, np.array([slope]), -slope * shift)


@predict.mistake
def tie_to_class_zero(X, w, b, threshold=0.5):
    """Only rows exactly at the threshold are wrong. Which class gets a tie?
    (Rounding would send 0.5 down, too.)"""
    return (ref.probabilities(X, w, b) > threshold).astype(int)


@predict.mistake
def threshold_ignored(X, w, b, threshold=0.5):
    """These labels are right for a threshold of 0.5, but another one was asked for."""
    return (X @ w + b >= 0).astype(int)


@predict.mistake
def score_against_threshold(X, w, b, threshold=0.5):
    """These labels change where the score reaches the threshold. Is the threshold a score
    or a probability?"""
    return (X @ w + b >= threshold).astype(int)


@predict.mistake
def signed_labels(X, w, b, threshold=0.5):
    """The rows are divided correctly, but the labels are -1 and +1. What are they in y?"""
    return np.where(ref.probabilities(X, w, b) >= threshold, 1, -1)


@predict.also_right
def by_log_odds(X, w, b, threshold=0.5):
    return X @ w + b >= math.log(threshold / (1 - threshold))


@predict.also_right
def float_labels(X, w, b, threshold=0.5):
    return [1.0 if p >= threshold else 0.0 for p in np.ravel(ref.probabilities(X, w, b))]


# The tolerance lets a small epsilon inside the logarithm cost the stability part alone.
negative_log_likelihood = Exercise(ref.negative_log_likelihood, rtol=1e-4)


@negative_log_likelihood.part(points=3, examples=[call(ROWS, np.array([1, 0, 1]), WEIGHTS, 2.0)])
def ordinary(rng):
    """Moderate scores and both labels."""
    for n, d in SHAPES:
        X, w, b = model(rng, n, d)
        yield call(X, labels(rng, n), w, b)


def unless_capped(loss, *arguments):
    """Every usual epsilon caps these losses below 20, so all such results count as one."""
    return {"the loss, or 20 if it is less": 20.0 if 0 <= np.asarray(loss).item() < 20 else loss}


@negative_log_likelihood.part(
    points=1,
    view=unless_capped,
    examples=[
        call(np.array([[1.0], [-1.0]]), np.array([0, 0]), np.array([100.0]), 0.0),
        call(np.array([[1.0], [1.0]]), np.array([0, 1]), np.array([1000.0]), 0.0),
    ],
)
def stability(rng):
    """A very confident model, right on some rows and wrong on others."""
    for n, scale in ((4, 100), (5, 2000), (8, 9000)):
        yield call(*confident_rows(rng, n, scale))


@negative_log_likelihood.mistake
def summed(X, y, w, b):
    """This is n times too large: the total over the rows. Should the loss change if every row
    appears twice?"""
    z = X @ w + b
    return np.sum(np.logaddexp(0, z) - y * z)


@negative_log_likelihood.mistake
def not_negated(X, y, w, b):
    """This is the log-likelihood, for which higher is better. What sign should a loss have?"""
    z = X @ w + b
    return np.mean(y * z - np.logaddexp(0, z))


@negative_log_likelihood.mistake
def classes_exchanged(X, y, w, b):
    """This is the loss with the two classes exchanged.
    Which label should be cheap when the score is high?"""
    return ref.negative_log_likelihood(X, 1 - y, w, b)


@negative_log_likelihood.mistake
def positive_rows_only(X, y, w, b):
    """Rows with y = 0 add nothing to this loss. What probability does the model give their
    label?"""
    return np.mean(y * np.logaddexp(0, -(X @ w + b)))


@negative_log_likelihood.mistake
def log_of_saturated_probability(X, y, w, b):
    """Moderate scores are right, but confident ones are not finite, as when a probability rounds
    to exactly 0 or 1 before its logarithm is taken. Can you work from the score instead?"""
    p = ref.probabilities(X, w, b)
    return -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))


@negative_log_likelihood.mistake
def clipped(X, y, w, b):
    """The cost of a confidently wrong row is capped, as it is by clipping or a small epsilon.
    It should keep growing with the score. Can you avoid forming the probability?"""
    p = np.clip(ref.probabilities(X, w, b), 1e-15, 1 - 1e-15)
    return -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))


@negative_log_likelihood.mistake
def exponential_overflows(X, y, w, b):
    """Scores near 100 are right, but scores near 1,000 give infinity. exp overflows past 709,
    even if a logarithm comes next. Which NumPy function takes both steps at once?"""
    z = X @ w + b
    return np.mean(np.log(1 + np.exp(z)) - y * z)


@negative_log_likelihood.mistake
def broadcast_to_a_square(X, y, w, b):
    """This pairs every score with every label, as happens when an (n, 1) column meets an (n,)
    array. What is the shape of the array you average?"""
    z = (X @ w + b)[:, None]
    return np.mean(np.logaddexp(0, z) - y * z)


@negative_log_likelihood.mistake
def one_for_zero_in_logaddexp(X, y, w, b):
    """This has ln(e + exp(z)) where ln(1 + exp(z)) belongs. np.logaddexp takes the exponential of
    both its arguments: which number has the exponential 1?"""
    z = X @ w + b
    return np.mean(np.logaddexp(1, z) - y * z)


@negative_log_likelihood.also_right
def one_row_at_a_time(X, y, w, b):
    total = 0.0
    for row, label in zip(X, y, strict=True):
        z = sum(row * w) + b
        total += max(z, 0) - label * z + math.log1p(math.exp(-abs(z)))
    return total / len(y)


margin_loss = Exercise(ref.margin_loss, rtol=1e-4)


@margin_loss.part(points=2, examples=[call(ROWS, np.array([1, -1, 1]), WEIGHTS, 2.0)])
def ordinary(rng):
    """Moderate margins and both labels."""
    for n, d in SHAPES:
        X, w, b = model(rng, n, d)
        yield call(X, 2 * labels(rng, n) - 1, w, b)


@margin_loss.part(
    points=1,
    view=unless_capped,
    examples=[call(np.array([[1.0], [1.0]]), np.array([-1, 1]), np.array([1000.0]), 0.0)],
)
def stability(rng):
    """Very large margins of both signs."""
    for n, scale in ((4, 100), (5, 2000), (8, 9000)):
        X, y, w, b = confident_rows(rng, n, scale)
        yield call(X, 2 * y - 1, w, b)


@margin_loss.mistake
def zero_one_formula(X, t, w, b):
    """This is the formula for 0/1 labels, fed -1 and +1, so negative rows get the wrong cost.
    What is the margin of such a row?"""
    return ref.negative_log_likelihood(X, t, w, b)


@margin_loss.mistake
def margin_sign(X, t, w, b):
    """This loss rises with the margin. Should a row far on its own side cost much or little?"""
    return np.mean(np.logaddexp(0, t * (X @ w + b)))


@margin_loss.mistake
def intercept_outside_margin(X, t, w, b):
    """The label flips w·x here, but not b. How much of the score should it multiply?"""
    return np.mean(np.logaddexp(0, -(t * (X @ w) + b)))


@margin_loss.mistake
def margin_overflows(X, t, w, b):
    """Moderate margins are right, but very negative ones give infinity where the loss is close
    to -m. Can you get the logarithm without forming a huge or tiny number first?"""
    return np.mean(np.log(1 + np.exp(-t * (X @ w + b))))


@margin_loss.mistake
def margins_summed(X, t, w, b):
    """This is n times too large: the total over the rows. Should the loss change if every row
    appears twice?"""
    return len(t) * ref.margin_loss(X, t, w, b)


@margin_loss.mistake
def intercept_added_last(X, t, w, b):
    """Neither the label nor the minus sign reaches b here. Where do the parentheses go in -m?"""
    return np.mean(np.logaddexp(0, -t * (X @ w) + b))


@margin_loss.mistake
def margin_clipped(X, t, w, b):
    """The cost of a very negative margin is capped, as it is by clipping or a small epsilon.
    It should stay close to -m. Can you avoid forming the probability?"""
    return -np.mean(np.log(np.maximum(ref.sigmoid(t * (X @ w + b)), 1e-15)))


@margin_loss.also_right
def by_relabeling(X, t, w, b):
    return ref.negative_log_likelihood(X, (t + 1) // 2, w, b)


@margin_loss.also_right
def from_a_list(X, t, w, b):
    margins = [label * (sum(row * w) + b) for row, label in zip(X, t, strict=True)]
    return sum(max(-m, 0) + math.log1p(math.exp(-abs(m))) for m in margins) / len(t)


gradient = Exercise(ref.gradient)


@gradient.part(points=3, examples=[call(ROWS, np.array([1, 0, 1]), WEIGHTS, 2.0)])
def ordinary(rng):
    """Several rows and features."""
    for n, d in SHAPES:
        X, w, b = model(rng, n, d)
        yield call(X, labels(rng, n), w, b)


@gradient.part(points=1, examples=[call(np.array([[2.0, 4.0]]), np.array([1]), np.zeros(2), 0.0)])
def single_row(rng):
    """One row, so there is nothing to average."""
    for d, label in ((1, 0), (2, 1), (4, 0)):
        X, w, b = model(rng, 1, d)
        yield call(X, np.array([label]), w, b)


@gradient.mistake
def not_averaged(X, y, w, b):
    """Both derivatives are n times too large. The loss is a mean, so what is its gradient?"""
    errors = ref.probabilities(X, w, b) - y
    return X.T @ errors, errors.sum()


@gradient.mistake
def intercept_not_averaged(X, y, w, b):
    """grad_w is right, but grad_b is n times too large. Both differentiate the same mean."""
    errors = ref.probabilities(X, w, b) - y
    return X.T @ errors / len(y), errors.sum()


@gradient.mistake
def opposite_sign(X, y, w, b):
    """This points the opposite way: it is the gradient of the log-likelihood, not of its
    negative. If y = 1 and b rises, does the loss go up or down?"""
    errors = y - ref.probabilities(X, w, b)
    return X.T @ errors / len(y), errors.mean()


@gradient.mistake
def scores_for_probabilities(X, y, w, b):
    """These errors compare the label with the score, as least squares does.
    What does logistic regression compare it with?"""
    errors = X @ w + b - y
    return X.T @ errors / len(y), errors.mean()


@gradient.mistake
def extra_sigmoid_slope(X, y, w, b):
    """Each row carries an extra factor p(1 - p). The sigmoid's slope does appear in the chain
    rule, but what does the derivative of the logarithm do to it?"""
    p = ref.probabilities(X, w, b)
    errors = (p - y) * p * (1 - p)
    return X.T @ errors / len(y), errors.mean()


@gradient.also_right
def accumulated(X, y, w, b):
    grad_w, grad_b = [0.0] * len(w), 0.0
    for row, label in zip(X, y, strict=True):
        error = (1 / (1 + math.exp(-sum(row * w) - b)) - label) / len(y)
        grad_w = [g + error * x for g, x in zip(grad_w, row, strict=True)]
        grad_b += error
    return [grad_w, grad_b]


def forgiving_rounding(function, f, w, *arguments):
    """Moving a weight and moving it back can change its last digit. That is no modification."""
    before = w.copy()
    result = function(f, w, *arguments)
    if np.allclose(w, before, rtol=0, atol=1e-12):
        w[:] = before
    return result


numerical_gradient = Exercise(ref.numerical_gradient, driver=forgiving_rounding)


def cubic(w, b):
    return float(np.sum(w**3) + np.sum(w) ** 2 * b + b**3)


def negative_cubic(w, b):
    return -cubic(w, b)


# Loose enough for one-sided differences, which lose only the other part.
@numerical_gradient.part(
    points=2, rtol=1e-3, atol=1e-3, examples=[call(cubic, np.array([1.0, 2.0]), 1.0)]
)
def ordinary(rng):
    """The default h, on f(w, b) = Σw³ + (Σw)² b + b³, and on its negative."""
    for d, f in ((1, cubic), (3, negative_cubic), (5, cubic)):
        yield call(f, signed(rng, 0.5, 2, d), rng.uniform(0.5, 2))


@numerical_gradient.part(points=2, examples=[call(cubic, np.array([1.0, 2.0]), 1.0, 0.5)])
def large_h(rng):
    """An h so large that it matters exactly where f is evaluated."""
    for d in (2, 3, 4):
        yield call(cubic, signed(rng, 0.5, 2, d), rng.uniform(0.5, 2), rng.uniform(0.2, 0.8))


@numerical_gradient.mistake
def one_sided(f, w, b, h=1e-5):
    """These are slopes from the point to h beyond it, which lean with the curve.
    Where are the two ends of a central difference?"""
    grad_w = [(f(w + nudge, b) - f(w, b)) / h for nudge in h * np.eye(len(w))]
    return np.array(grad_w), (f(w, b + h) - f(w, b)) / h


@numerical_gradient.mistake
def divided_by_h(f, w, b, h=1e-5):
    """Every slope is twice too large. How far apart are the two points you compare?"""
    grad_w = [(f(w + nudge, b) - f(w - nudge, b)) / h for nudge in h * np.eye(len(w))]
    return np.array(grad_w), (f(w, b + h) - f(w, b - h)) / h


@numerical_gradient.mistake
def all_weights_at_once(f, w, b, h=1e-5):
    """Every weight gets the same slope: the one from moving all of them together.
    How many should move for one partial derivative?"""
    slope = (f(w + h, b) - f(w - h, b)) / (2 * h)
    return np.full(len(w), slope), (f(w, b + h) - f(w, b - h)) / (2 * h)


@numerical_gradient.mistake
def nudge_not_undone(f, w, b, h=1e-5):
    """The first slope is right, but later ones are measured with the earlier weights still h too
    low. Where should each measurement start from?"""
    w, grad_w = w.copy(), np.zeros(len(w))
    for j in range(len(w)):
        w[j] += h
        above = f(w, b)
        w[j] -= 2 * h
        grad_w[j] = (above - f(w, b)) / (2 * h)
    return grad_w, (f(w, b + h) - f(w, b - h)) / (2 * h)


@numerical_gradient.mistake
def multiplied_by_h(f, w, b, h=1e-5):
    """The differences are multiplied by h, not divided by it. How does Python read a / 2 * h?"""
    grad_w, grad_b = ref.numerical_gradient(f, w, b, h)
    return grad_w * h**2, grad_b * h**2


@numerical_gradient.mistake
def both_ends_the_same(f, w, b, h=1e-5):
    """grad_b is right, but every weight has a slope of 0, so f saw the same weights twice.
    Does `above = w` make a new array?"""
    return np.zeros(len(w)), ref.numerical_gradient(f, w, b, h)[1]


@numerical_gradient.also_right
def nudged_and_put_back(f, w, b, h=1e-5):
    grad_w = np.zeros(len(w))
    for j in range(len(w)):
        w[j] += h
        above = f(w, b)
        w[j] -= 2 * h
        grad_w[j] = (above - f(w, b)) / (2 * h)
        w[j] += h
    return grad_w, (f(w, b + h) - f(w, b - h)) / (2 * h)


@numerical_gradient.also_right
def with_copies(f, w, b, h=1e-5):
    grad_w = []
    for j in range(len(w)):
        above, below = w.copy(), w.copy()
        above[j] += h
        below[j] -= h
        grad_w.append((f(above, b) - f(below, b)) / (2 * h))
    return grad_w, (f(w, b + h) - f(w, b - h)) / (2 * h)


gradient_descent = Exercise(ref.gradient_descent)

DESCENT = call(np.array([[1.0], [3.0], [-1.0]]), np.array([1, 1, 0]), 0.5, 2)


def descents(rng):
    """Each class is the larger in turn, so that b moves both ways."""
    for (n, d), steps, larger in zip(SHAPES, (1, 3, 6), (0, 1, 0), strict=True):
        y = (labels(rng, n) == larger).astype(int)
        yield call(rng.uniform(-2, 2, (n, d)), y, rng.uniform(0.3, 0.8), steps)


def parameters(result, *arguments):
    w, b, _ = result
    return {"w": w, "b": b}


@gradient_descent.part(points=3, view=parameters, examples=[DESCENT])
def final_weights(rng):
    """w and b after a few steps, whatever the losses."""
    yield from descents(rng)


@gradient_descent.part(points=2, examples=[DESCENT])
def learning_curve(rng):
    """w and b, with the loss at the start and after every step."""
    yield from descents(rng)


@gradient_descent.mistake
def uphill(X, y, step_size, steps):
    """These steps climb the loss. Which way does a gradient point?"""
    return ref.gradient_descent(X, y, -step_size, steps)


@gradient_descent.mistake
def intercept_frozen(X, y, step_size, steps):
    """The weights move, but b stays at 0. It has a derivative too."""
    w = np.zeros(X.shape[1])
    losses = [math.log(2)]
    for _ in range(steps):
        w = w - step_size * ref.gradient(X, y, w, 0.0)[0]
        losses.append(ref.negative_log_likelihood(X, y, w, 0.0))
    return w, 0.0, losses


@gradient_descent.mistake
def stale_gradient(X, y, step_size, steps):
    """Every step repeats the first one. Is the slope still the same once you have moved?"""
    w, b = np.zeros(X.shape[1]), 0.0
    grad_w, grad_b = ref.gradient(X, y, w, b)
    losses = [math.log(2)]
    for _ in range(steps):
        w, b = w - step_size * grad_w, b - step_size * grad_b
        losses.append(ref.negative_log_likelihood(X, y, w, b))
    return w, b, losses


@gradient_descent.mistake
def last_loss_missing(X, y, step_size, steps):
    """w and b are right, but the losses stop one step early. To which weights should the last
    loss belong?"""
    w, b, losses = ref.gradient_descent(X, y, step_size, steps)
    return w, b, losses[:-1]


@gradient_descent.mistake
def first_loss_missing(X, y, step_size, steps):
    """w and b are right, but the losses begin after the first step. What is losses[0] for?"""
    w, b, losses = ref.gradient_descent(X, y, step_size, steps)
    return w, b, losses[1:]


@gradient_descent.mistake
def one_step_too_many(X, y, step_size, steps):
    """w and b have taken one step more than was asked for. There are steps + 1 losses, but how
    many moves lie between them?"""
    w, b, losses = ref.gradient_descent(X, y, step_size, steps + 1)
    return w, b, losses[:-1]


@gradient_descent.mistake
def losses_one_step_behind(X, y, step_size, steps):
    """w and b are right, but ln 2 appears twice and each later loss is one step old.
    Is the loss recorded before the move, or after it?"""
    w, b, losses = ref.gradient_descent(X, y, step_size, steps)
    return w, b, np.append(losses[0], losses[:-1])


@gradient_descent.mistake
def intercept_moved_afterward(X, y, step_size, steps):
    """b follows a slope measured after w has already moved. How many gradients should one step
    use?"""
    w, b = np.zeros(X.shape[1]), 0.0
    losses = [math.log(2)]
    for _ in range(steps):
        w = w - step_size * ref.gradient(X, y, w, b)[0]
        b = b - step_size * ref.gradient(X, y, w, b)[1]
        losses.append(ref.negative_log_likelihood(X, y, w, b))
    return w, b, losses


@gradient_descent.also_right
def intercept_as_a_weight(X, y, step_size, steps):
    A = np.column_stack([X, np.ones(len(X))])
    path = [np.zeros(A.shape[1])]
    for _ in range(steps):
        errors = 1 / (1 + np.exp(-A @ path[-1])) - y
        path.append(path[-1] - step_size * errors @ A / len(y))
    losses = [ref.negative_log_likelihood(A, y, weights, 0.0) for weights in path]
    return list(path[-1][:-1]), path[-1][-1], losses


tilt = Choice(
    "tilt",
    """Why do the long lemons tilt the least-squares line, while the logistic line hardly moves?
    Work out what one of them adds to each loss before you choose.""",
    points=1,
)
tilt.wrong(
    "misread",
    "The first least-squares line takes them for oranges, and the first logistic line does not.",
    hint="Look at the signs of the printed scores. Which class does a positive score predict?",
)
tilt.wrong(
    "majority",
    "They make lemons the larger class, and only least squares is swayed by the sizes of classes.",
    hint="Both losses are means over the rows. Would five more typical lemons do the same?",
)
tilt.right(
    "distance",
    "Their scores are far from +1, and only least squares charges for that on the correct side.",
)
tilt.wrong(
    "unfinished",
    "They pull as hard on both lines, but gradient descent stops before its line has moved.",
    hint="A row pulls on the weights in proportion to p - y. What is p for a long lemon?",
)


workload = Value(ref.workload, points=2)


@workload.data
def eights_and_nines(rng):
    """100 to train on, and then 300 by other writers."""
    digits = load_digits()
    known = rng.choice(np.flatnonzero(digits.y >= 8), 100, replace=False)
    new = rng.choice(np.flatnonzero(digits.y_test >= 8), 300, replace=False)
    X = np.vstack([digits.X[known], digits.X_test[new]])
    return call(X.astype(np.uint8), np.append(digits.y[known], digits.y_test[new]) - 8)


def readings(X, y):
    """The probability of a 9 for each new digit, and whether it is misread."""
    w, b, _ = ref.gradient_descent(X[:100], y[:100], 0.5, 200)
    p = ref.probabilities(X[100:], w, b)
    return p, (p >= 0.5) != y[100:]


def errors_and_work(confidence, wrong, share=0.75):
    """Without trying levels: the last error that must be caught sets the level."""
    needed = np.sort(confidence[wrong])[: math.ceil(share * wrong.sum())]
    level = min(100, math.floor(100 * needed.max(initial=0.5)) + 1) / 100
    return [wrong.sum(), np.sum(confidence < level)]


@workload.mistake
def probability_for_confidence(pair_X, pair_y):
    """That many are handed over if the probability of a 9 is taken for the confidence. How sure is
    a machine that says p = 0.01?"""
    return errors_and_work(*readings(pair_X / 16, pair_y))


@workload.mistake
def pixels_not_divided(pair_X, pair_y):
    """Those are the counts for pixels from 0 to 16, on which the same steps are far too long."""
    p, wrong = readings(pair_X.astype(float), pair_y)
    return errors_and_work(np.maximum(p, 1 - p), wrong)


@workload.mistake
def every_error_caught(pair_X, pair_y):
    """That many must be handed over to catch every error. How many errors were asked for?"""
    p, wrong = readings(pair_X / 16, pair_y)
    return errors_and_work(np.maximum(p, 1 - p), wrong, share=1)


@workload.also_right
def by_sorting_the_errors(pair_X, pair_y):
    p, wrong = readings(pair_X / 16, pair_y)
    return errors_and_work(0.5 + np.abs(p - 0.5), wrong)


def read_with_weights(SoftmaxRegression, classes, W, b, X):
    model = SoftmaxRegression(classes, X.shape[1])
    model.W, model.b = W.copy(), b.copy()
    return {"probabilities": model.probabilities(X), "labels": model.predict(X)}


def step_from_weights(SoftmaxRegression, classes, W, b, X, y, step_size):
    model = SoftmaxRegression(classes, X.shape[1])
    model.W, model.b = W.copy(), b.copy()
    model.step(X, y, step_size)
    return {"W": model.W, "b": model.b}


def fit_from_weights(SoftmaxRegression, classes, W, b, X, y, step_size, batch_size, epochs, rng):
    model = SoftmaxRegression(classes, X.shape[1])
    model.W, model.b = W.copy(), b.copy()
    model.fit(X, y, step_size, batch_size, epochs, rng)
    return {"W": model.W, "b": model.b}


softmax = Exercise(ref.SoftmaxRegression, driver=read_with_weights, given=["__init__"])

CLASSES = np.array([2, 5, 7])
CLASS_WEIGHTS = np.array([[1.0, 0.0], [0.0, 0.5], [-1.0, 1.0]])
CLASS_INTERCEPTS = np.array([0.5, 0.0, -1.0])
START = CLASSES, CLASS_WEIGHTS, CLASS_INTERCEPTS


def softmax_model(rng, k, d):
    """Labels that are not 0, 1, 2..., the first of them negative, with weights and intercepts."""
    classes = np.sort([rng.integers(-9, 0), *rng.choice(np.arange(5, 30), k - 1, replace=False)])
    return classes, signed(rng, 0.3, 1.2, (k, d)), signed(rng, 0.2, 1.5, k)


@softmax.part(
    points=1, examples=[call(*START, ROWS), call(CLASSES, np.zeros((3, 2)), np.zeros(3), ROWS)]
)
def probabilities_and_labels(rng):
    """probabilities and predict, from weights that we set. Some classes tie."""
    for n, k, d in (6, 3, 2), (4, 4, 4), (1, 2, 3):
        yield call(*softmax_model(rng, k, d), rng.uniform(-2, 2, (n, d)))
    classes, W, _ = softmax_model(rng, 4, 2)
    yield call(classes, W, np.array([-1.0, 1.0, 1.0, 0.0]), np.zeros((2, 2)))


@softmax.part(
    points=1,
    examples=[call(*START, np.array([[1000.0, 2000.0], [1.0, 2.0], [-2000.0, -5000.0]]))],
)
def large_scores(rng):
    """Rows with scores in the thousands, of either sign, beside rows with small ones."""
    for k in 2, 3, 4:
        classes, W, b = softmax_model(rng, k, 2)
        W[:, 0] = 1
        offsets = np.array([1, -1, 0, 1]) * rng.uniform(1000, 9000, 4)
        yield call(classes, W, b, np.column_stack([offsets, rng.uniform(-2, 2, 4)]))


@softmax.part(
    points=2, driver=step_from_weights, examples=[call(*START, ROWS, np.array([7, 2, 7]), 0.5)]
)
def one_step(rng):
    """step, on batches with and without every class."""
    for m, k, d in (7, 3, 2), (4, 4, 4), (2, 4, 3), (1, 3, 2):
        classes, W, b = softmax_model(rng, k, d)
        X, y = rng.uniform(-2, 2, (m, d)), rng.permutation(np.resize(classes[::-1], m))
        yield call(classes, W, b, X, y, rng.uniform(0.3, 0.8))


@softmax.part(
    points=2,
    driver=fit_from_weights,
    examples=[call(*START, ROWS, np.array([7, 2, 5]), 0.5, 2, 2, np.random.default_rng(2))],
)
def mini_batches(rng):
    """fit, with batches that do and do not divide the rows evenly."""
    for n, batch_size, epochs in (8, 4, 1), (11, 3, 3), (9, 4, 2), (5, 8, 2):
        classes, W, b = softmax_model(rng, 3, 2)
        X, y = rng.uniform(-2, 2, (n, 2)), rng.permutation(np.resize(classes, n))
        shuffler = np.random.default_rng(rng.integers(2**32))
        yield call(classes, W, b, X, y, rng.uniform(0.3, 0.8), batch_size, epochs, shuffler)


@softmax.mistake
class scores_not_moved(ref.SoftmaxRegression):
    """Small scores are right, but large ones give NaN, as infinity over infinity does. What can
    you do to a row's scores that leaves its probabilities as they are?"""

    def probabilities(self, X):
        powers = np.exp(X @ self.W.T + self.b)
        return powers / powers.sum(axis=1, keepdims=True)


@softmax.mistake
class one_shift_for_all_rows(ref.SoftmaxRegression):
    """The row with the highest score is right, but rows far below it give NaN, as 0 over 0 does.
    Does one shift suit every row?"""

    def probabilities(self, X):
        scores = X @ self.W.T + self.b
        powers = np.exp(scores - scores.max())
        return powers / powers.sum(axis=1, keepdims=True)


@softmax.mistake
class shared_among_rows(ref.SoftmaxRegression):
    """Each column of these probabilities sums to 1. Among what is a probability of 1 shared?"""

    def probabilities(self, X):
        scores = X @ self.W.T + self.b
        powers = np.exp(scores - scores.max(axis=0))
        return powers / powers.sum(axis=0)


@softmax.mistake
class position_for_label(ref.SoftmaxRegression):
    """These predictions are positions in `classes`. Which label stands at each position?"""

    def predict(self, X):
        return self.probabilities(X).argmax(axis=1)


@softmax.mistake
class summed_over_the_batch(ref.SoftmaxRegression):
    """The step is too long by a factor of the number of rows. Is the loss a sum or a mean?"""

    def step(self, X, y, step_size):
        super().step(X, y, step_size * len(y))


@softmax.mistake
class intercepts_frozen(ref.SoftmaxRegression):
    """W moves, but b stays where it was. Each class's intercept has a derivative too."""

    def step(self, X, y, step_size):
        b = self.b
        super().step(X, y, step_size)
        self.b = b


@softmax.mistake
class shuffled_once(ref.SoftmaxRegression):
    """The first epoch is right, and later ones repeat its batches. How often is an order drawn?"""

    def fit(self, X, y, step_size, batch_size, epochs, rng):
        order = rng.permutation(len(y))
        for batch in epochs * np.split(order, range(batch_size, len(y), batch_size)):
            self.step(X[batch], y[batch], step_size)


@softmax.mistake
class shuffled_on_top(ref.SoftmaxRegression):
    """The first epoch is right, and later ones shuffle rows that are shuffled already. That would
    learn as well, but the docstring's order refers to X and y as they were given."""

    def fit(self, X, y, step_size, batch_size, epochs, rng):
        order = np.arange(len(y))
        for _ in range(epochs):
            rng.shuffle(order)
            for batch in np.split(order, range(batch_size, len(y), batch_size)):
                self.step(X[batch], y[batch], step_size)


@softmax.mistake
class last_batch_dropped(ref.SoftmaxRegression):
    """Only full batches make a step. What becomes of the rows that are left over?"""

    def fit(self, X, y, step_size, batch_size, epochs, rng):
        for _ in range(epochs):
            order = rng.permutation(len(y))[: len(y) - len(y) % batch_size]
            for batch in order.reshape(-1, batch_size):
                self.step(X[batch], y[batch], step_size)


@softmax.mistake
class weights_forgotten(ref.SoftmaxRegression):
    """This training begins again from zero. Where should a second call of fit begin?"""

    def fit(self, X, y, step_size, batch_size, epochs, rng):
        self.W, self.b = np.zeros_like(self.W), np.zeros_like(self.b)
        super().fit(X, y, step_size, batch_size, epochs, rng)


@softmax.also_right
class row_by_row(ref.SoftmaxRegression):
    def probabilities(self, X):
        scores = [self.W @ x + self.b for x in X]
        return [np.exp(z - np.logaddexp.reduce(z)) for z in scores]

    def predict(self, X):
        return [self.classes[np.argmax(self.W @ x + self.b)] for x in X]

    def step(self, X, y, step_size):
        for x, label, errors in zip(X, y, self.probabilities(X), strict=True):
            errors[list(self.classes).index(label)] -= 1
            self.W -= step_size * np.outer(errors, x) / len(y)
            self.b -= step_size * errors / len(y)
