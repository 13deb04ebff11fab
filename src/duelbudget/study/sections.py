"""The types that several sections of a study share."""

from typing import Annotated, Any, TypeVar

from pydantic import Field

from duelbudget.support import limits
from duelbudget.support.schema import NestedSection as NestedSection
from duelbudget.support.schema import Real, Section, Whole
from duelbudget.support.schema import as_mapping as as_mapping

Model = TypeVar("Model", bound=Section)
Repetitions = Annotated[Whole, Field(ge=1, le=limits.REPETITIONS)]
Positive = Annotated[Real, Field(gt=0)]
Labels = Annotated[list[str], Field(min_length=1)]


def parse(model: type[Model], given: Any) -> Model:
    return model.model_validate(given)
