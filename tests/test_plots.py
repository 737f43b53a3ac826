import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_hex

from clements_student.plots import COLORS, MARKERS, decision_regions, scatter_classes, show_digits

X = np.array([[0.0, 0.0], [10.0, 1.0], [5.0, 0.5]])
NAMES = ("a", "b", "c")
FEATURES = ("width (cm)", "height (cm)")


@pytest.fixture(autouse=True)
def headless():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def shade_at(ax, point):
    ax.figure.canvas.draw()
    x, y = ax.transData.transform(point).astype(int)
    return np.asarray(ax.figure.canvas.buffer_rgba())[-y, x, :3] / 255


def test_every_digit_has_its_own_color_and_marker():
    assert len(set(COLORS)) == len(set(MARKERS)) == 10


def test_scatter_has_axis_labels_and_a_legend():
    ax = scatter_classes(X, [0, 1, 0], NAMES, FEATURES)
    assert (ax.get_xlabel(), ax.get_ylabel()) == FEATURES
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["a", "b"]
    np.testing.assert_array_equal(ax.collections[0].get_offsets(), X[[0, 2]])


@pytest.mark.parametrize(("label", "k"), [(-1, 0), (0, 0), (True, 1), (1.0, 1), (2, 2)])
def test_a_class_keeps_its_color_when_others_are_absent(label, k):
    ax = decision_regions(lambda grid: np.full(len(grid), label), X)
    assert scatter_classes(X, [label] * 3, NAMES, FEATURES, ax=ax) is ax
    assert to_hex(ax.collections[0].get_facecolor()[0]).upper() == COLORS[k]
    assert to_hex(ax.images[0].get_array()[0, 0].tolist()).upper() == COLORS[k]


def test_regions_are_drawn_where_they_were_predicted():
    ax = decision_regions(lambda grid: (grid[:, 0] > 5) + 2 * (grid[:, 1] > 0.5), X)
    for k, point in enumerate([(1, 0.1), (9, 0.1), (1, 0.9), (9, 0.9)]):
        expected = 0.75 + 0.25 * np.array(list(bytes.fromhex(COLORS[k][1:]))) / 255
        np.testing.assert_allclose(shade_at(ax, point), expected, atol=0.02)


def test_predict_is_called_once_even_around_a_single_point():
    shapes = []

    def predict(grid):
        shapes.append(grid.shape)
        return np.zeros(len(grid))

    ax = decision_regions(predict, X[:1], resolution=7)
    assert shapes == [(49, 2)]
    assert ax.get_xlim() == (-0.5, 0.5)


@pytest.mark.parametrize("shape", [(64,), (8, 8), (12, 64), (12, 8, 8)])
def test_digits_get_one_panel_each(shape):
    images = np.zeros(shape)
    titles = np.arange(images.size // 64)
    show_digits(images, titles)
    assert [ax.get_title() for ax in plt.gcf().axes] == [str(title) for title in titles]


def test_signed_images_share_a_scale_centered_on_zero():
    show_digits([np.full(64, -3.0), np.full(64, 1.0)])
    *panels, _colorbar = plt.gcf().axes
    assert [ax.images[0].get_clim() for ax in panels] == [(-3, 3), (-3, 3)]


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: scatter_classes(X.T, [0, 1], NAMES, FEATURES), r"shape \(n, 2\)"),
        (lambda: scatter_classes(X * np.nan, [0, 1, 1], NAMES, FEATURES), "NaN"),
        (lambda: scatter_classes(X, [0, 1], NAMES, FEATURES), r"shape \(3,\)"),
        (lambda: scatter_classes(X, [0, 1, 3], NAMES, FEATURES), "no name"),
        (lambda: scatter_classes(X, [0, 1, 1], NAMES, FEATURES[:1]), "both columns"),
        (lambda: decision_regions(lambda grid: None, X), "is None"),
        (lambda: decision_regions(lambda grid: grid[:, 0], X), "whole-number"),
        (lambda: decision_regions(lambda grid: grid, X, resolution=0), "at least 2"),
        (lambda: show_digits(np.zeros((64, 10))), r"\(64, 10\)"),
        (lambda: show_digits(np.full(64, np.inf)), "infinity"),
        (lambda: show_digits(np.zeros((2, 64)), ["one"]), "2 images but 1"),
        (lambda: show_digits(np.zeros(64), columns=0), "at least 1"),
    ],
)
def test_bad_input_is_explained_and_leaves_no_empty_figure(draw, message):
    figures = plt.get_fignums()
    with pytest.raises(ValueError, match=message):
        draw()
    assert plt.get_fignums() == figures
