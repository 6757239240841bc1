import pytest

from outcome_bench.report.wording import span


@pytest.mark.parametrize(
    ("end", "shown"), [(-0.0007, "-0.00"), (0.0007, "+0.00"), (-1e-17, "+0.00"), (-0.0, "+0.00")]
)
def test_the_end_of_an_interval_stays_on_its_side_of_zero(end, shown):
    assert span("turns", (-0.76, end)) == f"-0.76 to {shown}"
