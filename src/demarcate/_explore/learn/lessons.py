"""Five short lessons."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from numpy.random import Generator

from demarcate._explore.learn import exercises
from demarcate._explore.learn.state import LINE, NETWORK, PERCEPTRON


@dataclass(frozen=True)
class Lesson:
    """`setting` changes the playground's state to suit the lesson."""

    title: str
    paragraphs: tuple[str, ...]
    setting: Mapping[str, Any]
    exercises: tuple[Callable[[Generator], exercises.Exercise], ...]
    recall: Mapping[str, str]


LESSONS = (
    Lesson(
        "Score and side",
        (
            "A linear classifier gives each point x a score, w·x + b. It multiplies each feature by its weight, adds "
            "the results, and adds the bias b.",
            "Points with a positive score get one class, and points with a negative score the other. Between them "
            "lie the points that score exactly 0: the decision boundary.",
            "Hover over points near the line and far from it, and compare their scores. Then move the line until "
            "no point has a ring.",
        ),
        {"data": "blobs", "mode": LINE, "evidence": 0},
        (exercises.score, exercises.side),
        {
            "What do all points on the boundary share?": "A score of 0.",
            "Does a larger score change the class?": "No. Only its sign does.",
            "What happens to the score as you move along the boundary?": "Nothing: it stays 0.",
        },
    ),
    Lesson(
        "Normal and bias, from one dimension to three",
        (
            "With one feature, 2x − 6 = 0 is the single point x = 3. With two features the boundary is a line, and "
            "with three a plane: always one dimension fewer than the space.",
            "The weights w form an arrow, the normal, at right angles to the boundary. It points to the positive "
            "side, the way in which the score grows fastest.",
            "The bias slides the boundary without turning it, to the offset −b/‖w‖ from the origin. Try all three "
            "sliders: the length of w changes every score, yet moves nothing.",
        ),
        {"data": "people", "mode": LINE, "evidence": 0},
        (exercises.offset, exercises.distance),
        {
            "What is the boundary with three features?": "A plane.",
            "Which way does a negative bias move the boundary?": (
                "Along w, which leaves the origin on the negative side."
            ),
            "What does doubling both w and b do?": "It doubles every score, and leaves the boundary where it was.",
        },
    ),
    Lesson(
        "Regions, ties, and many boundaries for one sample",
        (
            "A boundary divides the space into regions, one for each class. Walk across it and the class changes "
            "at the moment the score passes 0.",
            (
                "A point right on the boundary is a tie. A rule has to give it "
                "a class, and that choice affects no other point."
            ),
            "Many different lines fit the four AND points. They agree on those and disagree elsewhere, so fitting "
            "the sample does not settle what happens to a new point. The evidence shows the widest empty band.",
        ),
        {"data": "and", "mode": LINE, "evidence": 1},
        (exercises.crossing, exercises.any_separator),
        {
            "Which points does the tie rule affect?": "Only those that score exactly 0.",
            (
                "Two lines both fit every point. Must they agree on a new one?"
            ): "No. They disagree on the area between them.",
            "What is the margin?": "The distance from the boundary to the nearest point.",
        },
    ),
    Lesson(
        "The perceptron",
        (
            "The perceptron learns a line from its mistakes. Call the classes y = +1 and y = −1. A point is a "
            "mistake when y times its score is not positive.",
            "For each mistake it adds y·x to w, and y to b. That moves the point's score towards the right sign, "
            "though it may upset other points.",
            "If some line separates the classes, the updates end, and the wider the margin the sooner. If none "
            "does, they never end. Step through the blobs, then try the moons.",
        ),
        {"data": "blobs", "mode": PERCEPTRON, "evidence": 0},
        (exercises.update,),
        {
            "What does the perceptron do with a point that it gets right?": "Nothing.",
            "When is it sure to stop?": "When some line separates the classes.",
            "It has not stopped yet. Does that prove that no line exists?": "No. A point in both hulls proves that.",
        },
    ),
    Lesson(
        "XOR and combined units",
        (
            "No line separates XOR: the midpoint of the two true points is also the midpoint of the two false ones.",
            "Two lines can do it together. Let each be a unit that gives 1 on its positive side and 0 on the other, "
            "and let a third unit ask for both. That selects the band between the lines.",
            "Change the step to a sigmoid and the corners become curves. Change it to the identity and a single "
            "line is left, since a sum of linear scores is linear. Add units and train them on the moons.",
        ),
        {"data": "xor", "mode": NETWORK, "units": ((45.0, -0.7, 3.0, 1.0), (225.0, -0.7, 3.0, 1.0)), "unit": 0}
        | {"bias": -1.5, "activation": "step", "evidence": 0},
        (exercises.gate, exercises.network_sum),
        {
            "Why can no line separate XOR?": "One point lies in the hulls of both classes.",
            "What do you get from units with no activation between them?": "Just another line.",
            (
                "Sigmoid units, positive weights and a positive bias: where is the boundary?"
            ): "Nowhere. The sum is always positive.",
        },
    ),
)
