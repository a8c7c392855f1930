from dataclasses import dataclass

from capt.core.charts.chart import Chart, Series, digest_text

FIELDS = ("line", [Series("O'Neill", [1.5, 2]), Series("Zürich", [-3.0, 1e-07])], [0.0, 1.0], ["Q1", "Q2"])
RELEASED = (
    """Chart(type='line', series=[Series(label="O'Neill", values=[1.5, 2]), Series(label='Zürich', """
    "values=[-3.0, 1e-07])], x=[0.0, 1.0], categories=['Q1', 'Q2'], stacked=False, title='Sales', "
    "value_name='kg', category_name='')"
)


def test_a_chart_enters_digests_with_the_text_that_it_had_in_the_release():
    assert digest_text(Chart(*FIELDS, title="Sales", value_name="kg")) == RELEASED
    assert digest_text(None) == "None"


def test_a_new_field_leaves_that_text_alone():
    @dataclass(frozen=True)
    class Wider(Chart):
        logarithmic: bool = False

    assert digest_text(Wider(*FIELDS, title="Sales", value_name="kg")) == RELEASED
