"""`plot_grid` against the method of scikit-learn's comparison of classifiers."""

import io
from collections.abc import Iterator
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from harness import Line, timed
from sklearn.datasets import make_circles, make_classification, make_moons
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import demarcate as dm


def models() -> dict[str, Any]:
    classifiers = {
        "Nearest neighbours": KNeighborsClassifier(3),
        "Linear SVM": SVC(kernel="linear", C=0.025),
        "RBF SVM": SVC(gamma=2),
        "Gaussian process": GaussianProcessClassifier(1.0 * RBF(1.0), random_state=42),
        "Decision tree": DecisionTreeClassifier(max_depth=5, random_state=42),
        "Random forest": RandomForestClassifier(10, max_depth=5, max_features=1, random_state=42),
        "Neural net": MLPClassifier(alpha=1, max_iter=1000, random_state=42),
        "AdaBoost": AdaBoostClassifier(random_state=42),
        "Naive Bayes": GaussianNB(),
        "QDA": QuadraticDiscriminantAnalysis(),
    }
    return {name: make_pipeline(StandardScaler(), each) for name, each in classifiers.items()}


def datasets() -> dict[str, Any]:
    X, y = make_classification(n_features=2, n_redundant=0, random_state=1, n_clusters_per_class=1)
    return {
        "moons": make_moons(noise=0.3, random_state=0),
        "circles": make_circles(noise=0.2, factor=0.5, random_state=1),
        "linear": (X + 2 * np.random.RandomState(2).uniform(size=X.shape), y),
    }


def ours() -> None:
    dm.plot_grid(models(), datasets()).figure_.savefig(io.BytesIO(), format="png", dpi=100)
    plt.close("all")


def peer() -> None:
    """At the example's size and resolution, without its column of the rows alone."""
    figure, axes = plt.subplots(3, 10, figsize=(27 * 10 / 11, 9))
    for row, (X, y) in zip(axes, datasets().values(), strict=True):
        parts = train_test_split(X, y, test_size=0.4, random_state=42)
        for ax, (name, model) in zip(row, models().items(), strict=True):
            DecisionBoundaryDisplay.from_estimator(model.fit(parts[0], parts[2]), X, alpha=0.8, eps=0.5, ax=ax)
            for rows, labels in (parts[::2], parts[1::2]):
                ax.scatter(*rows.T, c=labels, edgecolors="k")
            ax.set(xticks=(), yticks=(), title=name if row[0] is axes[0, 0] else "")
            ax.text(0.9, 0.05, f"{model.score(parts[1], parts[3]):.2f}", transform=ax.transAxes)
    figure.tight_layout()
    figure.savefig(io.BytesIO(), format="png", dpi=100)
    plt.close("all")


def fits() -> None:
    for X, y in datasets().values():
        rows, _, labels, _ = train_test_split(X, y, test_size=0.4, random_state=42)
        for model in models().values():
            model.fit(rows, labels)


def grid() -> Iterator[Line]:
    note = f"scikit-learn's example; fitting alone takes {timed(fits, 3):.2g} s of each"
    yield Line("`plot_grid` and save, 10 models on 3 data sets", timed(ours, 3), timed(peer, 3), faster=2, note=note)
