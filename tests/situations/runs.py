"""Run many situations, and count what came of them."""

import time
import traceback
import warnings
from collections import Counter, defaultdict

import demarcate as dm
from situations.oracle import FalseClaim
from situations.questions import Situation


def run(seeds):
    """Print each failure, and count outcomes by family."""
    outcomes = Counter()
    for seed in seeds:
        with warnings.catch_warnings(action="ignore"):
            situation, started = Situation(seed), time.process_time()
            user = situation.user
            try:
                found = situation.check()
                problem = next((status for status in found if status.startswith("proof")), None)
            except FalseClaim as error:
                found, problem = ["false claims", f"false claim: {error.kind}"], str(error)
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                found = ["refusals" if isinstance(error, dm.InputError) else "raw errors"]
                problem = f"{type(error).__name__} in {place.name}: {error}"
        if problem:
            print(f"{seed} ({user.family}, {user.front}, {user.table.container}) {problem[:300]!r}", flush=True)
        outcomes.update((user.family, outcome) for outcome in ["situations", *found])
        outcomes[user.family, "seconds"] += time.process_time() - started
    return outcomes


def report(outcomes):
    """Print a table of the counts from `run`, and return the number of failures."""
    families = defaultdict(Counter)
    for (family, outcome), count in outcomes.items():
        families[family][outcome] += count
    total, failures = sum(families.values(), Counter()), ("false claims", "raw errors", "refusals")
    headings = ("situations", *failures, "rows proved", "views exact", "ms each")
    print(f"{'':18}" + "".join(f"{heading:>14}" for heading in headings))
    for family, own in [*sorted(families.items()), ("all", total)]:
        proved, views = own["optimal"] + own["unreachable"], own["exact"] + own["traced"]
        rows = proved + own["bounded"] + own["unknown"]
        cells = [own[heading] for heading in headings[:4]]
        cells += [f"{part / whole:.1%}" if whole else "" for part, whole in ((proved, rows), (own["exact"], views))]
        cells += [f"{1000 * own['seconds'] / own['situations']:.0f}"]
        print(f"{family:18}" + "".join(f"{cell:>14}" for cell in cells))
    print(", ".join(f"{count:,.0f} {outcome}" for outcome, count in sorted(total.items())), flush=True)
    return sum(total[failure] for failure in failures)
