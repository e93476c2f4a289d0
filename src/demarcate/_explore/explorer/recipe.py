"""How copied code comes by the models and the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Recipe:
    """`code` sets `X` and `y`, and after it each of `models` is an expression for a model."""

    code: str
    models: Sequence[str]

    @classmethod
    def of_arguments(cls, keys: Sequence[Any] | None) -> "Recipe":
        """For a user who has the models, in a list or a dict with these `keys`, or only one."""
        code = f"# {'model' if keys is None else 'models'}, X and any y or plane are those that you gave to dm.explore."
        return cls(code, ["model"] if keys is None else [f"models[{key!r}]" for key in keys])

    @classmethod
    def of_table(cls, table: str, target: str, models: Sequence[str], **options: Any) -> "Recipe":
        """For `from_table` with these arguments. Options that are None are left out."""
        name, given = ("model", models[0]) if len(models) == 1 else ("models", list(models))
        arguments = [*map(repr, (table, target, given))]
        arguments += [f"{option}={value!r}" for option, value in options.items() if value is not None]
        code = "\n".join([f"{name}, X, y = dm.from_table(", *(f"    {each}," for each in arguments), ")"])
        return cls(code, [name] if len(models) == 1 else [f"models[{n}]" for n in range(len(models))])
