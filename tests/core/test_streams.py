import numpy as np
import pytest
from scipy import stats

from wakeduel.core.compiled import entry
from wakeduel.core.streams import below, beta, fill_normal, new_stream, normal, uniform


@entry
def fill(stream, table):
    for row in range(table.shape[1]):
        table[0, row], table[1, row] = uniform(stream), normal(stream)
        table[2, row], table[3, row] = beta(stream, 1.0, 3.5), below(stream, 7)


def draws(*key, count=300_000):
    fill(new_stream(*key), table := np.empty((4, count)))
    return table


@pytest.mark.parametrize(
    ("row", "law"), [(0, stats.uniform), (1, stats.norm), (2, stats.beta(1, 3.5))]
)
def test_draws_follow_their_laws(row, law):
    assert stats.kstest(draws(1)[row], law.cdf).pvalue > 0.001


def test_whole_numbers_are_even():
    tally = np.bincount(draws(2)[3].astype(int))
    assert len(tally) == 7
    assert stats.chisquare(tally).pvalue > 0.001


def test_the_normal_has_its_far_tail():
    far = int((np.abs(draws(3, count=2_000_000)[1]) > 3.8).sum())
    assert stats.binomtest(far, 2_000_000, 2 * stats.norm.sf(3.8)).pvalue > 0.001


def test_neighbouring_keys_are_unrelated():
    rows = [draws(*key)[0] for key in ((0, 1), (1, 0), (0, 2), (1,))]
    assert np.abs(np.corrcoef(rows) - np.eye(4)).max() < 0.01


@entry
def fill_rows(stream, table):
    for row in table:
        fill_normal(row, len(row), stream)


def test_quick_normals_are_normal_and_unrelated():
    fill_rows(new_stream(3), table := np.empty((40_000, 300)))
    for column in (0, 255, 299):
        assert stats.kstest(table[:, column], stats.norm.cdf).pvalue > 0.001
    related = np.corrcoef(table[:, :40].T) - np.eye(40)
    assert np.abs(related).max() < 0.08
