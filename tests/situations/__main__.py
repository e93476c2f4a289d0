import sys
import warnings

from situations.questions import Situation
from situations.runs import report, run


def main(count=20_000, first=0, stride=1):
    if count > 1:
        sys.exit(report(run(range(first, first + count * stride, stride))) > 0)
    warnings.simplefilter("ignore")
    situation = Situation(first)
    try:
        print(situation.check())
    finally:
        print(situation)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
