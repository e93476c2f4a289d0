"""Try to refute each claim before it leaves the library, with evidence that the engine did not choose.

`predict` is the judge. A refuted claim is withdrawn, never patched. Evidence rides in the calls of the model that
an engine makes anyway, because a call costs far more than a row.

`forms` attacks a form as a whole, `windows` the division of a window, and `distances` the bounds of `nearest`.
"""
