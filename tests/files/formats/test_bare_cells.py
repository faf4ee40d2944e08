import pytest
from hypothesis import given
from hypothesis import strategies as st

from wakeduel.files.formats.bare_cells import bare_columns

STARTS = st.sampled_from(["", "12345678", "x" * 63, "y" * 70])
CELLS = st.builds(str.__add__, STARTS, st.text("ab1é語", max_size=3))


@given(st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1), st.sampled_from(["\n", "\r\n"]))
def test_every_cell_comes_back(rows, end):
    columns = bare_columns("".join(";".join(row) + end for row in rows), ";", 3, range(3))
    assert [tuple(columns[x].cell(row) for x in range(3)) for row in range(len(rows))] == rows


def test_many_values_stay_apart():
    cells = [f"voter-number-{x * 7 % 5000}" for x in range(20_000)]
    values, codes = bare_columns("".join(f"a,{x}\n" for x in cells), ",", 2, [1])[1]
    assert [values[code] for code in codes] == cells
    assert len(values) < 7000


@pytest.mark.parametrize("text", ['a,"b"\n', "a, b\n", "a\nb,c,d\n", "a,b\n\n", "a,b\rc,d\n", ""])
def test_what_needs_parsing_is_declined(text):
    assert bare_columns(text, ",", 2, [0]) is None
