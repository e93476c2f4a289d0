import sys
import warnings
from collections import Counter

from situations.questions import Situation
from situations.runs import report, run

REPORTED_EVERY = 1000


def main(count=20_000, first=0, stride=1):
    if count > 1:
        seeds, outcomes = range(first, first + count * stride, stride), Counter()
        for start in range(0, count, REPORTED_EVERY):
            outcomes += run(seeds[start : start + REPORTED_EVERY])
            failures = report(outcomes)
        sys.exit(failures > 0)
    warnings.simplefilter("ignore")
    situation = Situation(first)
    try:
        print(situation.check())
    finally:
        print(situation)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
