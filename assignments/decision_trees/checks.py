"""Checks for the assignment on decision trees."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np

from clements.authoring import Exercise, Value, call, reference
from clements_datasets import load_digits

ref = reference(__file__)


# Students can read these two, so they stand in for Gini and entropy.
def minority_share(y):
    """The share of the labels that differ from the most common one."""
    return 1 - max(Counter(y).values()) / len(y) if len(y) else 0.0


def rounded_impurity(y):
    """root_impurity, with an error in the 13th decimal such as rounding may leave."""
    return root_impurity(y) + (1e-13 if 2 in y and len(set(y)) > 1 else 0.0)


def root_impurity(y):
    """The sum of sqrt(p (1 - p)) over the classes: curved, so it seldom ties."""
    return sum(math.sqrt(c * (len(y) - c)) / len(y) for c in sorted(Counter(y).values()))


def labels_with_counts(rng, labels, counts):
    return rng.permutation(np.repeat(labels, counts))


def scattered_labels(rng, k):
    """Distinct labels that are not 0, 1, 2..., with a negative one among them."""
    return rng.permutation([rng.integers(-9, 0), *rng.choice(np.arange(4, 30), k - 1, False)])


def uneven_counts(rng, k):
    return rng.choice(np.arange(1, 12), k, replace=False)


def shares_of(y):
    return np.unique(y, return_counts=True)[1] / len(y)


# predict

predict = Exercise(ref.predict)


def node(feature, threshold, left, right):
    left, right = (side if isinstance(side, dict) else {"label": side} for side in (left, right))
    return {"feature": feature, "threshold": threshold, "left": left, "right": right}


def random_tree(rng, features, thresholds):
    """A lopsided tree that asks about each feature once, and has a label for each leaf."""
    first, *labels = scattered_labels(rng, len(features) + 1).tolist()
    tree = first
    for feature, label in zip(features, labels, strict=True):
        tree = node(int(feature), thresholds[feature], *[tree, label][:: rng.choice([1, -1])])
    return tree


def rows_around(rng, thresholds, steps):
    """A row for every way of adding one of the steps to each threshold."""
    offsets = np.stack(np.meshgrid(*[steps] * len(thresholds)), axis=-1)
    return rng.permutation(offsets.reshape(-1, len(thresholds))) + thresholds


@predict.part(
    points=2,
    examples=[
        call(node(0, 2.0, 7, node(1, 5.0, 3, 4)), np.array([[3.0, 9.0], [1.0, 9.0], [3.0, 1.0]]))
    ],
)
def ordinary(rng):
    """Trees with one to four questions."""
    for d in (1, 2, 3, 4):
        thresholds = rng.normal(size=d).round(2).tolist()
        yield call(
            random_tree(rng, rng.permutation(d), thresholds), rows_around(rng, thresholds, [-1, 1])
        )


@predict.part(
    points=1,
    examples=[
        call(node(0, 2.0, 7, 3), np.array([[1.0], [2.0], [3.0]])),
        call({"label": 5}, np.array([[1.0], [2.0]])),
    ],
)
def edge_cases(rng):
    """Rows that lie exactly on a threshold, and a tree that is a single leaf."""
    for d in (1, 2):
        thresholds = (rng.integers(-8, 9, size=d) / 2).tolist()
        tree = random_tree(rng, rng.permutation(d), thresholds)
        yield call(tree, rows_around(rng, thresholds, [-1, 0, 1]))
    yield call({"label": int(rng.integers(2, 30))}, rng.normal(size=(rng.integers(2, 6), 2)))


def walk(tree, x, goes_left):
    while "label" not in tree:
        tree = tree["left" if goes_left(x[tree["feature"]], tree["threshold"]) else "right"]
    return tree["label"]


@predict.mistake
def equal_goes_right(tree, X):
    """Which way should a row go when its value is exactly the threshold?"""
    return [walk(tree, x, lambda value, threshold: value < threshold) for x in X]


@predict.mistake
def sides_swapped(tree, X):
    """Your rows take the opposite branch at each question. Which side gets the small values?"""
    return [walk(tree, x, lambda value, threshold: value > threshold) for x in X]


@predict.mistake
def always_the_first_feature(tree, X):
    """These labels come from testing column 0 at every node. Each node names its own feature."""
    return ref.predict(tree, np.repeat(X[:, :1], X.shape[1], axis=1))


@predict.also_right
def all_rows_at_once(tree, X):
    def labels(tree):
        if "feature" not in tree:
            return np.full(len(X), float(tree["label"]))
        right = X[:, tree["feature"]] > tree["threshold"]
        return np.where(right, labels(tree["right"]), labels(tree["left"]))

    return labels(tree)


@predict.also_right
def row_by_row(tree, X):
    def label(tree, x):
        if "label" in tree:
            return tree["label"]
        return label(tree["left" if x[tree["feature"]] <= tree["threshold"] else "right"], x)

    return [label(tree, x) for x in X.tolist()]


# count_purity

count_purity = Exercise(ref.count_purity)


@count_purity.part(
    points=2,
    examples=[
        call([np.array([1, 1, 1, 0]), np.array([0, 0, 0])]),
        call([np.array([0, 1]), np.array([], dtype=int), np.array([0, 0, 1])]),
    ],
)
def leaves_of_all_kinds(rng):
    """One leaf or several, with either class in the majority, or empty."""
    for size in (1, 2, 3, 4):
        counts = [np.sort(uneven_counts(rng, 2))[:: (-1) ** (i + 1)] for i in range(size)]
        leaves = [labels_with_counts(rng, [0, 1], pair) for pair in counts]
        yield call([*leaves, np.array([], dtype=int)] if size == 3 else leaves)


@count_purity.mistake
def no_absolute_value(leaves):
    """Leaves that are mostly zeros lower your total. Is such a leaf any less pure?"""
    return sum(np.sum(y == 1) - np.sum(y == 0) for y in leaves)


@count_purity.mistake
def leaves_pooled(leaves):
    """This is the purity of all the rows together. A leaf of ones must not cancel one of zeros."""
    return abs(sum(np.sum(y == 1) - np.sum(y == 0) for y in leaves))


@count_purity.mistake
def majority_only(leaves):
    """This counts each leaf's majority. What should the rows in its minority do to the score?"""
    return sum(max(np.sum(y == 1), np.sum(y == 0)) for y in leaves)


@count_purity.also_right
def counting_in_lists(leaves):
    return float(sum(abs(list(y).count(1) - list(y).count(0)) for y in leaves))


# gini and entropy

gini = Exercise(ref.gini)
entropy = Exercise(ref.entropy)


def two_class_nodes(rng):
    for _ in range(4):
        yield call(labels_with_counts(rng, [0, 1], uneven_counts(rng, 2)))


def many_class_nodes(rng):
    yield call(labels_with_counts(rng, [0, 1, 2], uneven_counts(rng, 3)))
    yield call(labels_with_counts(rng, [0, 2, rng.integers(3, 9)], uneven_counts(rng, 3)))
    yield call(labels_with_counts(rng, scattered_labels(rng, 5), uneven_counts(rng, 5)))
    yield call(np.full(rng.integers(1, 9), rng.integers(2, 30)))


TWO_CLASSES = [call(np.array([0, 1])), call(np.array([0, 0, 1]))]
ANY_CLASSES = [call(np.array([0, 0, 1, 2])), call(np.array([1, 1])), call(np.array([-1, 7, 7]))]


@gini.part(points=2, examples=TWO_CLASSES)
def two_classes(rng):
    """Labels 0 and 1, both present."""
    yield from two_class_nodes(rng)


@gini.part(points=1, examples=ANY_CLASSES)
def any_classes(rng):
    """One class or many, with any integers as labels."""
    yield from many_class_nodes(rng)


@gini.mistake
def one_term_of_gini(y):
    """This is p(1 - p) for class 1 alone. Every class in the node contributes."""
    p = np.mean(y == 1)
    return p * (1 - p)


@gini.mistake
def classes_0_and_1_only(y):
    """Only the labels 0 and 1 are counted here. Which classes does this node hold?"""
    return 1 - np.mean(y == 0) ** 2 - np.mean(y == 1) ** 2


@gini.mistake
def mean_label_as_a_share(y):
    """The mean label serves as a share here, which works only for the labels 0 and 1. How could
    you find the share of each class, whatever its name?"""
    return 2 * y.mean() * (1 - y.mean())


@gini.mistake
def class_1_against_the_rest(y):
    """Every label other than 1 is treated as one class here. How many classes can a node hold?"""
    p = np.mean(y == 1)
    return 2 * p * (1 - p)


@gini.mistake
def purity_for_impurity(y):
    """This is the chance that two rows have the same label. What should a pure node score?"""
    return np.sum(shares_of(y) ** 2)


@gini.mistake
def negative_labels_refused(y):
    """Your code fails on a negative label. Can you count without using labels as positions?"""
    return 1 - np.sum((np.bincount(y) / len(y)) ** 2)


@gini.mistake
def rounded(y):
    """Your result is rounded. Close splits differ in the later digits, so keep them all."""
    return round(ref.gini(y), 3)


@gini.also_right
def pairs_that_differ(y):
    return sum(a != b for a in y.tolist() for b in y.tolist()) / len(y) ** 2


@entropy.part(points=2, examples=TWO_CLASSES)
def two_classes(rng):
    """Labels 0 and 1, both present."""
    yield from two_class_nodes(rng)


@entropy.part(points=1, examples=ANY_CLASSES)
def any_classes(rng):
    """One class or many, with any integers as labels."""
    yield from many_class_nodes(rng)


@entropy.mistake
def natural_log(y):
    """This is the entropy in nats. In which base does a fair coin come to exactly 1?"""
    p = shares_of(y)
    return -np.sum(p * np.log(p))


@entropy.mistake
def one_term_of_entropy(y):
    """This is the term for class 1 alone. Every class in the node contributes."""
    p = np.mean(y == 1)
    return -p * np.log2(p) if p > 0 else 0.0


@entropy.mistake
def log_of_an_absent_class(y):
    """You get NaN when a label is absent from the node. What should a share of 0 contribute?"""
    p = np.bincount(y) / len(y)
    return -np.sum(p * np.log2(p))


@entropy.mistake
def labels_as_positions(y):
    """Your code fails on a negative label. Can you count without using labels as positions?"""
    p = np.bincount(y) / len(y)
    return -np.sum(p[p > 0] * np.log2(p[p > 0]))


@entropy.mistake
def surprises_not_weighted(y):
    """This adds up each class's surprise. To average them, how much should a rare class count?"""
    return -np.sum(np.log2(shares_of(y)))


@entropy.also_right
def with_a_counter(y):
    return -sum(c / len(y) * math.log(c / len(y), 2) for c in Counter(y.tolist()).values())


# split_impurity

split_impurity = Exercise(ref.split_impurity)


def answered(rng, answers):
    """Groups of different sizes: the first is pure, and the others hold several classes."""
    sizes = 3 + uneven_counts(rng, len(answers))
    groups = [np.r_[0, 1, rng.integers(3, size=size - 2)] for size in sizes]
    if len(groups) > 1:
        groups[0][:] = rng.integers(3)
    order = rng.permutation(sizes.sum())
    return np.repeat(rng.permutation(answers), sizes)[order], np.concatenate(groups)[order]


@split_impurity.part(
    points=2,
    examples=[
        call(np.array([True, True, True, True, False]), np.array([0, 0, 1, 1, 1]), minority_share),
        call(np.array([True, False, False]), np.array([0, 0, 1]), root_impurity),
    ],
)
def yes_or_no(rng):
    """Two groups of different sizes."""
    for impurity in (minority_share, root_impurity, root_impurity):
        yield call(*answered(rng, [True, False]), impurity)


@split_impurity.part(
    points=1,
    examples=[
        call(np.array(["a", "b", "b", "c", "c"]), np.array([0, 0, 1, 1, 2]), minority_share),
        call(np.array([True, True, True]), np.array([0, 0, 1]), minority_share),
    ],
)
def any_answers(rng):
    """One group or many, named by strings or integers."""
    yield call(*answered(rng, ["red", "green", "blue"]), root_impurity)
    yield call(*answered(rng, scattered_labels(rng, 4)), minority_share)
    yield call(*answered(rng, [bool(rng.integers(2))]), root_impurity)


@split_impurity.mistake
def groups_count_equally(answers, y, impurity):
    """This is the plain mean over the groups. Should one row count as much as a hundred?"""
    return np.mean([impurity(y[answers == answer]) for answer in np.unique(answers)])


@split_impurity.mistake
def weighted_by_counts(answers, y, impurity):
    """Your result is n times too large. What should the groups' weights add up to?"""
    groups = [y[answers == answer] for answer in np.unique(answers)]
    return sum(len(group) * impurity(group) for group in groups)


@split_impurity.mistake
def gain_returned(answers, y, impurity):
    """This is the gain: the impurity that the question removes. We want what is left."""
    return impurity(y) - ref.split_impurity(answers, y, impurity)


@split_impurity.mistake
def always_gini(answers, y, impurity):
    """This is the result for Gini, but the caller passed a different impurity."""
    return ref.split_impurity(answers, y, ref.gini)


@split_impurity.also_right
def groups_in_a_dict(answers, y, impurity):
    groups = {}
    for answer, label in zip(answers.tolist(), y.tolist(), strict=True):
        groups.setdefault(answer, []).append(label)
    return sum(len(group) / len(y) * impurity(np.array(group)) for group in groups.values())


# best_split


def division(split, X, *other_arguments):
    """Describe a split by how it divides the rows, since many thresholds do that alike."""
    if split is None:
        return "no split"
    feature, threshold = split
    left = np.sum(X[:, int(feature)] <= threshold)
    return f"feature {float(feature):g} sends {left} of {len(X)} rows left"


best_split = Exercise(ref.best_split, view=division)


def questions(X):
    for feature, column in enumerate(X.T):
        for low, high in pairwise(sorted(set(column.tolist()))):
            yield feature, (low + high) / 2


def scored(X, y, impurity, score=ref.split_impurity):
    return [(score(X[:, j] <= t, y, impurity), j, t) for j, t in questions(X)]


def clear_winner(X, y, impurity):
    """Whether rounding cannot change the best split. Scores of 0 are exact, so they may tie."""
    scores = sorted(score for score, _, _ in scored(X, y, impurity))
    return len(scores) < 2 or scores[0] == 0 or scores[1] - scores[0] > 1e-6


def table(rng, n, d, labels):
    """Columns without repeats, and every label present."""
    X = np.column_stack([rng.choice(200, n, replace=False) / 10 - 5 for _ in range(d)]).round(1)
    return X, rng.permutation(np.resize(labels, n))


def split_that_exposes(mistake, draw):
    """Draw until the best split is clear, and is not the one that the mistake finds."""
    while True:
        arguments = draw()
        right = division(ref.best_split(*arguments), *arguments)
        if division(mistake(*arguments), *arguments) != right and clear_winner(*arguments):
            return call(*arguments)


@best_split.part(
    points=3,
    examples=[
        call(np.array([[1.0, 2.0], [3.0, 4.0], [2.0, 8.0]]), np.array([0, 0, 1]), minority_share),
        call(np.arange(1.0, 8.0)[:, None], np.array([0, 0, 1, 0, 0, 1, 1]), minority_share),
        call(np.arange(1.0, 9.0)[:, None], np.array([0, 0, 1, 0, 0, 1, 1, 0]), root_impurity),
        call(np.arange(1.0, 8.0)[:, None], np.array([0, 0, 0, 1, 2, 3, 4]), root_impurity),
    ],
)
def one_best_split(rng):
    """Columns without repeated values, and one split that beats the rest."""
    # With five classes, every split scores more than 1. The values are all negative.
    while not clear_winner(*(many := (*table(rng, 10, 2, range(5)), root_impurity))):
        pass
    yield call(many[0] - 20, *many[1:])
    for mistake in (highest_score, sides_count_equally, splits_by_gini):
        yield split_that_exposes(mistake, lambda: (*table(rng, 10, 2, [0, 1, 2]), root_impurity))


@best_split.part(
    points=1,
    examples=[
        call(
            np.array([[1.0], [1.0], [2.0], [2.0], [3.0]]), np.array([0, 0, 0, 1, 1]), root_impurity
        ),
        call(np.array([[1.0, 5.0], [1.0, 5.0]]), np.array([0, 1]), minority_share),
        call(np.array([[1.0], [1.0], [2.0], [2.0]]), np.array([0, 1, 0, 1]), minority_share),
        call(
            np.array([[-9.0], [-3.0], [-3.0], [-2.0], [-1.0]]),
            np.array([0, 0, 0, 0, 1]),
            root_impurity,
        ),
        call(
            np.array([[1.0], [2.0], [2.0], [2.0], [3.0]]), np.array([0, 0, 0, 1, 1]), root_impurity
        ),
    ],
)
def repeated_values(rng):
    """Columns with repeats, a split that improves nothing, and no split at all."""

    def draw():
        return rng.integers(4, size=(10, 2)).astype(float), rng.integers(2, size=10), root_impurity

    yield split_that_exposes(cuts_between_equal_values, draw)
    yield split_that_exposes(rows_on_the_threshold_dropped, draw)
    pairs = rng.integers(2, 6)
    X = np.column_stack([np.full(2 * pairs, rng.normal()), np.repeat(rng.normal(size=2), pairs)])
    yield call(X.repeat(2, axis=0), np.resize([0, 1], 4 * pairs), minority_share)
    yield call(np.tile(rng.normal(size=2), (4, 1)), rng.permutation([0, 0, 1, 1]), root_impurity)


@best_split.part(
    points=1,
    examples=[
        call(np.array([[7.0, 1.0], [8.0, 2.0]]), np.array([0, 1]), minority_share),
        call(np.array([[1.0], [2.0], [3.0], [4.0]]), np.array([0, 1, 1, 0]), root_impurity),
        call(np.array([[1.0], [2.0], [3.0], [4.0]]), np.array([0, 1, 1, 2]), rounded_impurity),
        call(
            np.array([[-9.0], [1.1], [1.2], [1.3], [1.4], [9.0]]),
            np.array([0, 0, 1, 1, 0, 0]),
            root_impurity,
        ),
    ],
)
def ties(rng):
    """Equal splits go to the lowest feature, then the lowest threshold, whatever the rounding."""
    # With 16 rows the weights are exact in binary, so any formula gives exactly equal scores.
    for constant_columns in rng.permutation(3):
        ends = rng.integers(2, 7)
        y = np.repeat([0, 1, 0], [ends, 16 - 2 * ends, ends])
        column = np.cumsum(rng.integers(1, 4, size=16)).astype(float)
        X = np.column_stack([*np.ones((constant_columns, 16)), column, column - 50])
        order = rng.permutation(16)
        yield call(X[order], y[order], root_impurity)
    ends = rng.integers(2, 4)
    y = np.repeat([0, 1, 2], [ends, 8 - 2 * ends, ends])
    yield call(np.cumsum(rng.uniform(1, 3, size=(8, 1)), axis=0), y, rounded_impurity)


@best_split.mistake
def highest_score(X, y, impurity):
    """This split leaves the most impurity of all. Is a high score good or bad?"""
    splits = scored(X, y, impurity)
    return max(splits, key=lambda split: split[0])[1:] if splits else None


@best_split.mistake
def sides_count_equally(X, y, impurity):
    """This split wins if both sides count equally, whatever their size. How are they weighted?"""
    splits = scored(X, y, impurity, lambda left, y, f: f(y[left]) + f(y[~left]))
    return min(splits)[1:] if splits else None


@best_split.mistake
def splits_by_gini(X, y, impurity):
    """This is the best split by Gini, but the caller passed a different impurity."""
    return ref.best_split(X, y, ref.gini)


@best_split.mistake
def cuts_between_equal_values(X, y, impurity):
    """This split comes from cutting between two equal values. Can a threshold part those rows?"""
    best, lowest = None, np.inf
    for feature, column in enumerate(X.T):
        order = np.argsort(column, kind="stable")
        for i in range(1, len(y)):
            score = ref.split_impurity(np.arange(len(y)) < i, y[order], impurity)
            if score < lowest - 1e-12:
                best, lowest = (feature, column[order[i - 1 : i + 1]].mean()), score
    return best


@best_split.mistake
def rows_on_the_threshold_dropped(X, y, impurity):
    """This split wins if a repeated value is a threshold, and its rows are on neither side. Which
    thresholds should be tried, and where does a row go that equals one?"""
    best, lowest = None, np.inf
    for feature, column in enumerate(X.T):
        values = np.sort(column)
        for threshold in np.unique((values[:-1] + values[1:]) / 2):
            kept = column != threshold
            left = column[kept] < threshold
            if left.any() and not left.all():
                score = ref.split_impurity(left, y[kept], impurity)
                if score < lowest - 1e-12:
                    best, lowest = (feature, threshold), score
    return best


@best_split.mistake
def one_side_empty(X, y, impurity):
    """Your split sends every row the same way. Which thresholds really divide the rows?"""
    splits = [
        (round(ref.split_impurity(column <= value, y, impurity), 12), feature, value)
        for feature, column in enumerate(X.T)
        for value in np.unique(column)
    ]
    return min(splits)[1:]


@best_split.mistake
def none_unless_it_helps(X, y, impurity):
    """You return None when no split lowers the impurity. Whether a split is worth making is for
    the caller to decide: when does the docstring ask for None?"""
    helps = any(score < impurity(y) - 1e-12 for score, _, _ in scored(X, y, impurity))
    return ref.best_split(X, y, impurity) if helps else None


@best_split.mistake
def last_of_equal_splits(X, y, impurity):
    """Your split is as good as any, but it is the last of the equal ones. Which should win?"""
    best, lowest = None, np.inf
    for score, feature, threshold in scored(X, y, impurity):
        if score <= lowest + 1e-12:
            best, lowest = (feature, threshold), score
    return best


@best_split.also_right
def thresholds_at_the_values(X, y, impurity):
    best, most = None, -1.0
    for feature in range(X.shape[1]):
        column = X[:, feature].tolist()
        for value in sorted(set(column))[:-1]:
            left = [label for x, label in zip(column, y, strict=True) if x <= value]
            right = [label for x, label in zip(column, y, strict=True) if x > value]
            share = len(left) / len(y)
            gain = impurity(y) - (share * impurity(left) + (1 - share) * impurity(right))
            if gain > most + 1e-12:
                best, most = [feature, value], gain
    return best


# grow_tree


def outline(tree, X, *other_arguments):
    """Describe each question by how it divides its rows, since many thresholds do that alike."""
    if "feature" not in tree:
        return f"label {float(tree['label']):g}"
    small = X[:, int(tree["feature"])] <= tree["threshold"]
    question = division((tree["feature"], tree["threshold"]), X)
    return f"{question} ({outline(tree['left'], X[small])} | {outline(tree['right'], X[~small])})"


grow_tree = Exercise(ref.grow_tree, view=outline)


def free_of_ties(tree, X, y, impurity):
    if "label" in tree:
        counts = sorted(Counter(y).values())
        return len(counts) == 1 or counts[-1] > counts[-2]
    left = X[:, tree["feature"]] <= tree["threshold"]
    return (
        free_of_ties(tree["left"], X[left], y[left], impurity)
        and free_of_ties(tree["right"], X[~left], y[~left], impurity)
        and clear_winner(X, y, impurity)
    )


def tree_that_exposes(mistakes, rng, labels, *limits):
    """Draw until the tree depends on no tie rule, and is not one that these mistakes grow."""
    while True:
        X, y = table(rng, 9, 2, labels)
        arguments = X, y, root_impurity, *limits
        tree = ref.grow_tree(*arguments)
        if free_of_ties(tree, X, y, root_impurity) and all(
            outline(mistake(*arguments), X) != outline(tree, X) for mistake in mistakes
        ):
            return call(*arguments)


def both_ways(given):
    """A call and its mirror image, so that a limit must reach the children on either side."""
    return given, call(-given.args[0], *given.args[1:])


LINE = np.arange(1.0, 8.0)[:, None]
STRIPES = np.array([3, 3, 3, 7, 7, 3, 7])


@grow_tree.part(
    points=3,
    examples=[
        call(np.array([[1.0], [2.0], [4.0]]), np.array([7, 7, 3]), root_impurity, 2),
        call(LINE, STRIPES, root_impurity, 1),
        call(LINE, STRIPES, root_impurity, 9),
        call(
            np.arange(12.0).reshape(6, 2) * [0, 1], np.array([7, 3, 3, 7, 3, 7]), root_impurity, 2
        ),
        call(np.arange(5.0)[:, None], np.array([7, 3, 3, 3, 7]), root_impurity, 1),
    ],
)
def depth_limit(rng):
    """Trees that stop at pure nodes or at max_depth."""
    yield tree_that_exposes([one_level_too_deep], rng, [0, 1], 1)
    labels = rng.choice(np.arange(4, 30), 2, False)
    yield from both_ways(tree_that_exposes([depth_never_runs_out], rng, labels, 2))
    yield tree_that_exposes([], rng, [0, 1, 2], 10)


@grow_tree.part(
    points=2,
    examples=[
        call(LINE, STRIPES, root_impurity, 5, 4),
        call(LINE, STRIPES, root_impurity, 5, 5),
        call(LINE, STRIPES, root_impurity, 5, 2, 0.4),
    ],
)
def other_limits(rng):
    """Trees that stop because of min_rows or min_gain."""
    yield tree_that_exposes([exactly_min_rows_is_a_leaf], rng, [0, 1], 10, int(rng.integers(4, 7)))
    min_rows, min_gain = int(rng.integers(5, 8)), rng.uniform(0.25, 0.35)
    yield from both_ways(tree_that_exposes([limits_not_passed_down], rng, [0, 1], 10, min_rows))
    gains = [gain_ignored, limits_not_passed_down]
    yield from both_ways(tree_that_exposes(gains, rng, [0, 1], 10, 2, min_gain))


@grow_tree.part(
    points=1,
    examples=[
        call(np.array([[1.0], [2.0]]), np.array([7, 3]), root_impurity, 0),
        call(np.array([[1.0], [1.0], [1.0]]), np.array([4, -1, -1]), root_impurity, 3),
        call(np.array([[1.0], [2.0]]), np.array([8, 1]), root_impurity, 0),  # A set lists 8 first.
        call(
            np.array([[1.0], [1.0], [1.0], [2.0], [2.0], [2.0]]),
            np.array([5, -2, -2, 3, 3, 6]),
            root_impurity,
            4,
        ),
    ],
)
def awkward_leaves(rng):
    """Depth 0, tied counts, negative labels, and equal rows with different labels."""
    labels = np.sort(scattered_labels(rng, 3))[::-1]
    yield call(rng.normal(size=(6, 2)), np.resize(labels, 6), root_impurity, 0)
    labels = np.array([8 * rng.integers(1, 5), rng.integers(1, 8)])
    yield call(rng.normal(size=(2, 2)), labels, root_impurity, 0)
    yield call(rng.normal(size=(4, 2)), np.full(4, labels[0]), root_impurity, 3, 2, 0.0)
    labels = scattered_labels(rng, 3)
    X = np.repeat(rng.normal(size=(2, 1)), 3, axis=0)
    yield call(X, labels[[0, 1, 1, 2, 2, 2]], root_impurity, 4)
    labels = np.sort(scattered_labels(rng, 2))[::-1]
    yield call(np.tile(rng.normal(size=2), (4, 1)), np.resize(labels, 4), root_impurity, 3)


def relabeled(tree, X, y, choose):
    """The same tree, with each leaf's label chosen from its rows in another way."""
    if "label" in tree:
        return {"label": choose(y)}
    left = X[:, tree["feature"]] <= tree["threshold"]
    return tree | {
        "left": relabeled(tree["left"], X[left], y[left], choose),
        "right": relabeled(tree["right"], X[~left], y[~left], choose),
    }


@grow_tree.mistake
def one_level_too_deep(X, y, impurity, max_depth, min_rows=2, min_gain=1e-9):
    """Your tree asks more questions than max_depth allows. How many are left at depth 0?"""
    return ref.grow_tree(X, y, impurity, max_depth + 1, min_rows, min_gain)


@grow_tree.mistake
def depth_never_runs_out(X, y, impurity, max_depth, min_rows=2, min_gain=1e-9):
    """Your tree grows on past max_depth. How many questions may a node's children still ask?"""
    return ref.grow_tree(X, y, impurity, len(y) if max_depth else 0, min_rows, min_gain)


@grow_tree.mistake
def exactly_min_rows_is_a_leaf(X, y, impurity, max_depth, min_rows=2, min_gain=1e-9):
    """Your tree stops at a node with exactly min_rows rows. Is that fewer than min_rows?"""
    return ref.grow_tree(X, y, impurity, max_depth, min_rows + 1, min_gain)


@grow_tree.mistake
def limits_not_passed_down(X, y, impurity, max_depth, min_rows=2, min_gain=1e-9):
    """Below the root, your tree grows as if min_rows and min_gain had their default values."""
    root = ref.grow_tree(X, y, impurity, min(max_depth, 1), min_rows, min_gain)
    if "label" in root:
        return root
    left = X[:, root["feature"]] <= root["threshold"]
    return root | {
        "left": ref.grow_tree(X[left], y[left], impurity, max_depth - 1),
        "right": ref.grow_tree(X[~left], y[~left], impurity, max_depth - 1),
    }


@grow_tree.mistake
def gain_ignored(X, y, impurity, max_depth, min_rows=2, min_gain=1e-9):
    """Your tree keeps a split that gains less than min_gain. What is a split's gain?"""
    return ref.grow_tree(X, y, impurity, max_depth, min_rows, -np.inf)


@grow_tree.mistake
def position_for_label(X, y, impurity, max_depth, min_rows=2, min_gain=1e-9):
    """Your leaves hold the position of the largest count. Which label was that the count of?"""
    tree = ref.grow_tree(X, y, impurity, max_depth, min_rows, min_gain)
    return relabeled(tree, X, y, lambda y: np.argmax(np.unique(y, return_counts=True)[1]))


@grow_tree.mistake
def tie_goes_to_the_first_row(X, y, impurity, max_depth, min_rows=2, min_gain=1e-9):
    """When labels are equally common in a leaf, yours does not take the smallest of them."""
    tree = ref.grow_tree(X, y, impurity, max_depth, min_rows, min_gain)
    return relabeled(tree, X, y, lambda y: Counter(y).most_common(1)[0][0])


@grow_tree.also_right
def with_a_stack(X, y, impurity, max_depth, min_rows=2, min_gain=1e-9):
    root = {}
    waiting = [(root, list(range(len(y))), 0)]
    while waiting:
        tree, rows, depth = waiting.pop()
        labels = y[rows].tolist()
        may_split = len(set(labels)) > 1 and depth < max_depth and len(rows) >= min_rows
        split = ref.best_split(X[rows], y[rows], impurity) if may_split else None
        if split is not None:
            j, t = split
            sides = [i for i in rows if X[i, j] <= t], [i for i in rows if X[i, j] > t]
            after = sum(len(side) / len(rows) * impurity(y[side]) for side in sides)
            if impurity(y[rows]) - after >= min_gain:
                tree.update(feature=j, threshold=max(X[sides[0], j]), left={}, right={})
                waiting.append((tree["left"], sides[0], depth + 1))
                waiting.append((tree["right"], sides[1], depth + 1))
                continue
        tree["label"] = float(max(sorted(labels), key=labels.count))
    return root


# one_hot

depth_and_errors = Value(ref.depth_and_errors, points=2)

DEPTHS = range(3, 10)


def agreement(counts):
    """Σ count² / Σ count. A split's Gini gain is the rise in this, divided by the rows."""
    return np.sum(counts**2, axis=-1) / np.maximum(np.sum(counts, axis=-1), 1)


def fewest_and_most_errors(X, y, X_new, y_new, max_depth, ties):
    """For Gini trees on features of 0 and 1: two rows of errors, for each depth up to max_depth.

    Of equally good splits, the first `ties` are tried, and the rows are the best and the worst
    outcome. With ties=1, both rows are the errors of `grow_tree`.
    """
    members = np.eye(10)[y]
    counts = members.sum(axis=0)
    errors = np.full((2, max_depth + 1), np.sum(y_new != counts.argmax()))
    if max_depth == 0 or counts.max() == len(y) or len(y_new) == 0:
        return errors
    inked = X.T @ members
    gains = (agreement(inked) + agreement(counts - inked) - agreement(counts)) / len(y)
    if gains.max() < 1e-9:
        return errors

    def child(feature, side):
        old, new = X[:, feature] == side, X_new[:, feature] == side
        return fewest_and_most_errors(X[old], y[old], X_new[new], y_new[new], max_depth - 1, ties)

    best = np.flatnonzero(gains >= gains.max() - 1e-12)[:ties]
    outcomes = np.array([child(feature, 0) + child(feature, 1) for feature in best])
    errors[:, 1:] = outcomes[:, 0].min(axis=0), outcomes[:, 1].max(axis=0)
    return errors


def misread_by_depth(X, y, X_new, y_new):
    return fewest_and_most_errors(X, y, X_new, y_new, max(DEPTHS), ties=1)[0, DEPTHS]


def best_of(errors):
    return [DEPTHS[errors.argmin()], errors.min()]


def beyond_doubt(data):
    """Whether the answer is the same however equal splits are settled, since a right `best_split`
    may leave some to rounding. The deepest tree must lose too, as the model answer says."""
    for max_depth in 6, max(DEPTHS):  # Most draws fail on the small trees, which are quick.
        fewest, most = fewest_and_most_errors(*data, max_depth, ties=16)[:, min(DEPTHS) :]
        best = most.argmin()
        if fewest[best] != most[best] or np.sum(fewest <= most[best]) > 1:
            return False
    return DEPTHS[best] < max(DEPTHS)


@depth_and_errors.data
def noisy_digits(rng):
    digits = load_digits()
    ink = digits.X >= 8
    ink = ink[:, np.sort(np.argsort(ink.var(axis=0))[-16:])].astype(np.int16)
    while True:
        rows = rng.choice(len(ink), 900, replace=False)
        X, y = ink[rows], digits.y[rows]
        spoiled = rng.choice(400, 120, replace=False)
        y[spoiled] = (y[spoiled] + rng.integers(1, 10, size=120)) % 10
        data = X[:400], y[:400], X[400:], y[400:]
        if beyond_doubt(data):
            return call(*data)


@depth_and_errors.mistake
def training_error(noisy_X, noisy_y, held_X, held_y):
    """That is the result on the training rows, where more depth can never do worse. Which rows
    should judge the depth?"""
    return best_of(misread_by_depth(noisy_X, noisy_y, noisy_X, noisy_y))


@depth_and_errors.mistake
def position_for_depth(noisy_X, noisy_y, held_X, held_y):
    """The count is right, but the first number is a position in the list of depths. Which depth
    stands there?"""
    errors = misread_by_depth(noisy_X, noisy_y, held_X, held_y)
    return [errors.argmin(), errors.min()]


@depth_and_errors.also_right
def one_tree_cut_short(noisy_X, noisy_y, held_X, held_y):
    return best_of(misread_by_depth(noisy_X, noisy_y, held_X, held_y))


one_hot = Exercise(ref.one_hot)

WORDS = ["cough", "dizziness", "fever", "headache", "rash", "thirst"]


@one_hot.part(
    points=1,
    examples=[call(np.array(["red", "blue", "red", "green"]), ["red", "green", "blue"])],
)
def known_values(rng):
    """Every value is a category, and every category occurs."""
    for m in (2, 3, 5):
        categories = np.roll(np.sort(rng.choice(WORDS, m, replace=False)), 1)
        yield call(labels_with_counts(rng, categories, uneven_counts(rng, m)), categories.tolist())


@one_hot.part(
    points=1,
    examples=[call(np.array(["red", "pink"]), ["blue", "green", "red"])],
)
def new_rows(rng):
    """A value that is not a category, and a category that does not occur."""
    for m in (2, 3, 4):
        unknown, absent, *present = rng.choice(WORDS, m + 1, replace=False).tolist()
        values = labels_with_counts(rng, [unknown, *present], uneven_counts(rng, m))
        yield call(values, sorted([absent, *present]))


@one_hot.mistake
def columns_sorted(values, categories):
    """Your columns are in alphabetical order. Which order did the caller ask for?"""
    return ref.one_hot(values, sorted(categories))


@one_hot.mistake
def columns_from_the_values(values, categories):
    """You have a column for each value that occurs. Would new rows get the same columns?"""
    return values[:, None] == np.unique(values)


@one_hot.mistake
def unknown_is_the_first_category(values, categories):
    """A value that is not among the categories gets a 1 in your first column. Is it that one?"""
    positions = np.argmax(values[:, None] == np.array(categories), axis=1)
    return np.eye(len(categories))[positions]


@one_hot.also_right
def nested_lists(values, categories):
    return [[int(value == category) for category in categories] for value in values]


@one_hot.also_right
def booleans(values, categories):
    return values[:, None] == np.array(categories)
