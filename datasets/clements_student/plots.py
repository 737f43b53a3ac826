"""Figures that several assignments share. They draw what they are given and fit nothing."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from numpy.typing import ArrayLike, NDArray

# Okabe and Ito's color-blind safe palette, then wine and gray to make one for each digit.
# Markers differ too, so that no class is told from another by color alone.
COLORS = (
    "#E69F00",
    "#0072B2",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#F0E442",
    "#000000",
    "#882255",
    "#999999",
)
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "*", "<", ">")


def scatter_classes(
    X: ArrayLike,
    y: ArrayLike,
    class_names: Sequence[str],
    feature_names: Sequence[str],
    ax: Axes | None = None,
) -> Axes:
    """Plot the rows of `X`, shape (n, 2), with axis labels and a legend.

    Label k gets `class_names[k]`, `COLORS[k]` and `MARKERS[k]`; -1 counts as class 0.
    Draws on `ax`, or on a new figure, and returns the axes.
    """
    points = _points(X)
    classes = _classes(y, "y", len(points))
    if classes.max() >= len(class_names):
        raise ValueError(f"y has the label {classes.max()}, but class_names has no name for it.")
    if len(feature_names) < 2:
        raise ValueError("feature_names should name both columns of X.")
    ax = _axes(ax)
    for k in np.unique(classes):
        ax.scatter(
            points[classes == k, 0],
            points[classes == k, 1],
            s=45 if len(points) <= 300 else 14,
            color=COLORS[k],
            marker=MARKERS[k],
            edgecolors="#333333",
            linewidths=0.4,
            label=class_names[k],
            zorder=3,
        )
    ax.set(xlabel=feature_names[0], ylabel=feature_names[1])
    ax.legend(ncols=1 if len(class_names) <= 5 else 2)
    return ax


def decision_regions(
    predict: Callable[[NDArray[np.float64]], ArrayLike],
    X: ArrayLike,
    ax: Axes | None = None,
    resolution: int = 120,
) -> Axes:
    """Shade the plane around the rows of `X`, shape (n, 2), by the class predicted there.

    `predict` is called once, on a grid of m = resolution² points of shape (m, 2), and returns
    labels of shape (m,). The shades match `scatter_classes`, which adds the points, axis labels
    and legend. Draws on `ax`, or on a new figure, and returns the axes.
    """
    points = _points(X)
    if resolution < 2:
        raise ValueError(f"resolution should be at least 2, but is {resolution}.")
    spread = np.ptp(points, axis=0)
    margin = np.where(spread > 0, 0.1 * spread, 0.5)
    left, bottom = points.min(axis=0) - margin
    right, top = points.max(axis=0) + margin
    across, up = np.meshgrid(_centers(left, right, resolution), _centers(bottom, top, resolution))
    grid = np.column_stack([across.ravel(), up.ravel()])
    classes = _classes(predict(grid), "The result of predict", len(grid))

    ax = _axes(ax)
    # An image, since contours would draw a sliver of class 1 wherever class 0 meets class 2.
    ax.imshow(
        to_rgba_array(COLORS, alpha=0.25)[classes.reshape(across.shape)],
        extent=(left, right, bottom, top),
        origin="lower",
        aspect=ax.get_aspect(),
        interpolation="nearest",
        zorder=0,
    )
    ax.set(xlim=(left, right), ylim=(bottom, top))
    return ax


def show_digits(
    images: ArrayLike,
    titles: Sequence[object] | NDArray[Any] | None = None,
    columns: int = 10,
    signed: bool | None = None,
) -> None:
    """Draw 8×8 images, shape (n, 64) or (n, 8, 8), or a single one, on a new figure.

    All share one color scale: dark ink on white or, if `signed`, blue below zero and red above,
    with a color bar. By default `signed` is whether any value is negative.
    """
    stack = _images(images)
    if titles is not None and len(titles) != len(stack):
        raise ValueError(f"There are {len(stack)} images but {len(titles)} titles.")
    if columns < 1:
        raise ValueError(f"columns should be at least 1, but is {columns}.")
    if signed is None:
        signed = bool((stack < 0).any())
    limit = float(np.abs(stack).max()) or 1.0
    colormap, lowest = ("RdBu_r", -limit) if signed else ("gray_r", 0.0)

    columns = min(columns, len(stack))
    rows = math.ceil(len(stack) / columns)
    size = (1.1 * columns + (0.9 if signed else 0), 1.35 * rows)
    figure = plt.figure(figsize=size, layout="constrained")
    for i, image in enumerate(stack):
        ax = figure.add_subplot(rows, columns, i + 1, xticks=[], yticks=[])
        drawn = ax.imshow(image, cmap=colormap, vmin=lowest, vmax=limit)
        if titles is not None:
            ax.set_title(str(titles[i]), fontsize=9)
    if signed:
        figure.colorbar(drawn, ax=figure.axes, aspect=10 * rows, pad=0.02)


def _axes(ax: Axes | None) -> Axes:
    return plt.subplots(figsize=(5.5, 4.2), layout="constrained")[1] if ax is None else ax


def _centers(low: float, high: float, cells: int) -> NDArray[np.float64]:
    return low + (high - low) * (np.arange(cells, dtype=np.float64) + 0.5) / cells


def _points(X: ArrayLike) -> NDArray[np.float64]:
    points = np.asarray(X, dtype=np.float64)
    if points.ndim != 2 or points.shape[1] != 2 or len(points) == 0:
        raise ValueError(f"X should have shape (n, 2) with n ≥ 1, but has shape {points.shape}.")
    if not np.isfinite(points).all():
        raise ValueError("X contains NaN or infinity, which cannot be drawn.")
    return points


def _classes(labels: ArrayLike, source: str, count: int) -> NDArray[np.int64]:
    """Turn labels into positions in COLORS and MARKERS."""
    values = np.asarray(labels)
    if values.shape != (count,):
        found = "is None" if labels is None else f"has shape {values.shape}"
        raise ValueError(f"{source} should have shape ({count},), one label a row, but {found}.")
    unknown = values[~np.isin(values, np.arange(-1, len(COLORS)))]
    if unknown.size:
        raise ValueError(
            f"{source} should hold whole-number labels from -1 to {len(COLORS) - 1}, "
            f"but contains {unknown[0]}."
        )
    return np.maximum(values.astype(np.int64), 0)


def _images(images: ArrayLike) -> NDArray[np.float64]:
    stack = np.asarray(images, dtype=np.float64)
    if stack.size == 0 or not (stack.shape[-1:] == (64,) or stack.shape[-2:] == (8, 8)):
        raise ValueError(
            f"images should have shape (n, 64) or (n, 8, 8), n ≥ 1, but has shape {stack.shape}."
        )
    if not np.isfinite(stack).all():
        raise ValueError("images contains NaN or infinity, which cannot be drawn.")
    return stack.reshape(-1, 8, 8)
