"""Print the table of measured ratios: python benchmarks/run.py [GROUP ...]"""

import os
import sys
import warnings
from importlib import import_module

PRODUCTION = ("plotting", "advising", "forest_memory", "booster_view", "wide_linear", "forests", "scripts")
"""The groups that the name "production" stands for."""
GROUPS = {
    **dict.fromkeys(["plotting", "advising"], "large_tables"),
    **dict.fromkeys(["forest_memory", "booster_view"], "large_models"),
    "wide_linear": "wide_linear",
    "regions": "boundaries",
    "forests": "boundaries",
    "pictures": "boundaries",
    "grid": "grids",
    "libraries": "boundaries",
    "views": "boundaries",
    "newly_exact": "families",
    "large": "scale",
    "variety": "scale",
    "displays": "scale",
    "scripts": "scripts",
    "first_calls": "scripts",
    "threads": "scale",
    "perceptron": "learning",
    "separability": "learning",
    "trees": "distances",
    "others": "distances",
    "networks": "distances",
    "thresholds": "advice_threshold",
    "linear_advice": "advice_linear",
    "routes": "advice_routes",
    "image_networks": "advice_networks",
    **dict.fromkeys(["large_catboost", "large_forest", "large_lightgbm"], "advice_large_trees"),
    **dict.fromkeys(["map_quality", "map_speed"], "maps"),
    "review": "review",
    "pages": "pages",
}


def main() -> None:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", MPLBACKEND="agg")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package starts from bytecode, as its peers do
    warnings.simplefilter("ignore")
    groups = [group for name in sys.argv[1:] for group in (PRODUCTION if name == "production" else [name])]
    if unknown := set(groups) - set(GROUPS):
        sys.exit(f"Unknown group {', '.join(unknown)}. The groups are production, {', '.join(GROUPS)}.")
    print(import_module("harness").HEADER)
    for group in groups or GROUPS:
        for line in getattr(import_module(GROUPS[group]), group)():
            print(line, flush=True)


if __name__ == "__main__":
    main()
