"""Typed answers are read whole and exactly, or refused with the reason."""

from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from demarcate._errors import InputError
from demarcate._explore.learn.course.answers import LINE_NAMES, read_line, read_numbers, spelled


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        *[(typed, "-7") for typed in ("- 7", "−7", "– 7", " -7. ", "(-7)", "-14/2", "score = -7", "Score: -7", "= -7")],
        *[(typed, "1/2") for typed in ("0,5", ".5", "+ 1 / 2", "0.50", "1÷2", "√(1/4)", "[0,5]")],
        *[(typed, "2") for typed in ("√2·√2", "sqrt(8)/sqrt 2", "2(3 - 2)", "1 - -1", "3 × 2 − 4")],
        ("1.59", "159/100"),
        ("0,125", "1/8"),
    ],
)
def test_one_number(typed, value):
    assert read_numbers(typed, ["score"]) == (Fraction(value),)


def test_a_value_may_be_named_by_its_symbol():
    assert read_numbers("‖w‖ = √(9 + 16)", ["length"]) == read_numbers("x = 5", ["x₁"]) == (5,)


@pytest.mark.parametrize(
    "typed",
    [
        "2; 6; 0,5",
        "2, 6, 0,5",
        "2,6,0.5",
        "2 6 1/2",
        "(2, 6), 0.5",
        "(2,6), 0.5",
        "[2 6 0.5]",
        "2, 6 and 0.5",
        "w1 = 2, w2 = 6, b = 0.5",
        "b=0,5 w₂=6 W_1=2",
        "w1=2,w2=6,b=0,5",
        "w = (2,6), b = 1/2",
        "2x + 6y + 0.5 = 0",
        "2·x₁ + 6·x₂ + 0,5",
        "6x2 = -2*x1 - 1/2",
        "2(x + 3y) + 1 = (1/2)",
    ],
)
def test_a_line(typed):
    assert read_line(typed) == (2, 6, Fraction(1, 2))


@pytest.mark.parametrize(
    ("typed", "why"),
    [
        ("", "Type an answer"),
        ("many", "“many” is not a number"),
        ("7 or 8", "“or” is out of place"),
        ("1 1/2", "“1” is out of place"),
        ("1.2.3", "out of place"),
        ("1,000", "could be 1.000 or 1000"),
        ("1 -1", "one number or two"),
        ("+-1", "one number or two"),
        ("1,2,3", "1,2,3 is not one number"),
        ("1, 2", "has 2 numbers"),
        ("3²", "“²” is out of place"),
        ("50%", "“%” is out of place"),
        ("7x", "has x in it"),
        ("b = 7", "asks for score, not for b"),
        ("1/0", "divides by zero"),
        ("√-4", "not negative"),
        ("6/2(1+2)", "how far the division reaches"),
        ("(7", "not closed"),
        ("7 -", "ends too early"),
        ("-" * 99 + "1", "nested too deeply"),
        ("9" * 5000, "longer than 200"),
        ("__import__('os')", "not a number"),
    ],
)
def test_what_is_not_one_number(typed, why):
    with pytest.raises(InputError, match=why):
        read_numbers(typed, ["score"])


@pytest.mark.parametrize(
    ("typed", "why"),
    [
        ("1,3,0,5", "has 4 numbers"),
        ("1,5; 2", "commas could be"),
        ("1,5, 2", "commas could be"),
        ("1,05,2", "commas could be"),
        ("1 1/2, 3", "out of place"),
        ("1, , 3", "a number is missing"),
        ("w1 = 1, w1 = 2, b = 3", "gives w1 twice"),
        ("w1 = 1, b = 3", "does not give w₂"),
        ("w1 = 1, 2, 3", "Name all"),
        ("w = 1, b = 3", "2 numbers in brackets"),
        ("xy = 1", "not for xy"),
        ("x(y + 1) = 1", "not linear"),
        ("x² + y = 1", "out of place"),
        ("1/2x + y = 1", "how far the division reaches"),
        ("x2 + y = 1", "mixes two ways"),
        ("x + y + z = 1", "“z” is not a number"),
        ("x + y > 1", "“>” is out of place"),
        ("x = y = 1", "“=” is out of place"),
    ],
)
def test_what_is_not_a_line(typed, why):
    with pytest.raises(InputError, match=why):
        read_line(typed)


@st.composite
def written(draw):
    """A number, and one of the ways to write it."""
    size, style = draw(st.integers(0, 9999)), draw(st.sampled_from([".", ",", "/", " / ", ""]))
    below = 100 if style in (".", ",") else draw(st.integers(1, 99)) if style else 1
    digits = f"{size // 100}{style}{size % 100:02}" if below == 100 else f"{size}{style}{below if style else ''}"
    sign = draw(st.sampled_from(["", "+", "+ ", "-", "- ", "−", "− "]))
    return Fraction(size, below) * (1 if sign.strip() in "+" else -1), sign + digits


@given(st.tuples(written(), written(), written()), st.sampled_from([", ", ";", " ; "]), st.permutations(range(3)))
def test_lists_are_read_exactly(numbers, separator, order):
    values, texts = zip(*numbers, strict=True)
    assert read_line(separator.join(texts)) == read_line(f"({separator.join(texts)})") == values
    assert read_line(separator.join(f"{LINE_NAMES[n]} = {texts[n]}" for n in order)) == values
    assert read_numbers(spelled(values[0]), ["b"]) == values[:1]


@given(st.lists(st.tuples(written(), st.integers(0, 2), st.booleans()), max_size=6), st.sampled_from(["x y", "x₁ x2"]))
def test_equations_are_read_exactly(terms, features):
    names = [*features.split(), ""]
    sides, expected = [[names[0]], ["0"]], [1, 0, 0]
    for (value, text), place, right in terms:
        sides[right].append(f"({text}){names[place]}")
        expected[place] += -value if right else value
    assert list(read_line(" = ".join(map(" + ".join, sides)))) == expected


@given(written(), st.characters(categories=["L", "S"]))
def test_nothing_beside_a_number_is_passed_over(number, stray):
    with pytest.raises(InputError):
        read_numbers(f"{number[1]} {stray}", ["score"])


@given(st.text("0123456789 ,.;:=+-*/()√xywb", max_size=14) | st.text())
def test_any_text_is_read_or_refused(typed):
    with suppress(InputError):
        assert [type(value) for value in read_line(typed)] == [Fraction] * 3
