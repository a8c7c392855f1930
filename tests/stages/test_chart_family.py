"""What the model for charts takes."""

import pytest

from capt.core.charts.chart import Chart, Series
from capt.core.errors import InputError
from capt.stages.families.base import ImageInputs
from capt.stages.families.charts import Charts


def test_a_type_of_chart_that_the_model_does_not_know_is_refused_by_name():
    image = ImageInputs(None, chart=Chart("scatter", [Series("A", [1, 2], [3, 4])]))
    with pytest.raises(InputError, match=r"knows bars, pies and lines.*scatter"):
        Charts("charts").collate(None, None, [image])
