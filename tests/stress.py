"""The long run of the generated checks: python tests/stress.py [MODELS] [DAMAGED COPIES OF EACH FILE] [SITUATIONS]"""

import os
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

from joblib import Parallel, delayed

CHUNK = 500


def check_models(seeds):
    from generated import check_fitted, check_network

    warnings.simplefilter("ignore")
    outcomes = Counter()
    for seed in seeds:
        check = check_fitted if seed % 5 < 2 else check_network
        try:
            outcomes["exact" if check(seed) else "traced"] += 1
        except Exception as error:
            outcomes["failed"] += 1
            print(f"{check.__name__}({seed}): {type(error).__name__} {str(error)[:80]!r}", flush=True)
    return outcomes


def check_file(file, copies):
    from fuzzing import damaged_copies, saved_model

    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        refused = damaged_copies(saved_model(file, Path(folder)), range(copies))
    return Counter({"files refused": refused, "files used": copies - refused})


def main():
    from fuzzing import FILES
    from situations.runs import report, run

    models, copies, situations = [*map(int, sys.argv[1:]), *(100_000, 500, 20_000)[len(sys.argv) - 1 :]]
    os.environ["PYTHONPATH"] = os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
    jobs = [delayed(check_models)(range(start, min(start + CHUNK, models))) for start in range(0, models, CHUNK)]
    jobs += [delayed(check_file)(file, copies) for file in FILES]
    # A crash ends a worker and a hang runs into the timeout. Either raises here.
    totals = sum(Parallel(-1, timeout=600)(jobs), Counter())
    print(dict(totals))
    jobs = [delayed(run)(range(start, min(start + CHUNK, situations))) for start in range(0, situations, CHUNK)]
    failures = report(sum(Parallel(-1, timeout=600)(jobs), Counter())) if jobs else 0
    sys.exit(totals["failed"] + failures > 0)


if __name__ == "__main__":
    main()
