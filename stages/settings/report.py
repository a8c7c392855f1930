"""The settings of the report."""

from typing import Annotated

from pydantic import Field

from .section import Section, setting


class ReportSettings(Section):
    """`capt report`: one page with the scores, the training curves and examples."""

    examples: Annotated[int, Field(ge=0, le=100)] = setting(
        5, "How many of the best, of the worst and of random images are shown."
    )
