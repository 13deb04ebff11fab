"""The types that several sections of a study share."""

from typing import Annotated, TypeVar

from pydantic import Field

from duelbudget.support import limits
from duelbudget.support.schema import Real, Section, Whole

Model = TypeVar("Model", bound=Section)
Repetitions = Annotated[Whole, Field(ge=1, le=limits.REPETITIONS)]
Positive = Annotated[Real, Field(gt=0)]
Labels = Annotated[list[str], Field(min_length=1)]
