import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from marketmodel.core import arrays


@pytest.fixture(autouse=True)
def _several_cores(monkeypatch):
    monkeypatch.setattr(arrays, "free_cores", lambda: 3)


def test_blocks_on_threads_keep_their_order_and_the_caller_s_error_state():
    values = np.arange(200.0).reshape(50, 4)
    with np.errstate(divide="ignore"):
        inverses = arrays.in_blocks(lambda block: 1 / block, values, cells=8)
        assert (inverses == 1 / values).all()


def test_threads_join_in_once_a_core_is_free(monkeypatch):
    users = []
    monkeypatch.setattr(arrays, "free_cores", lambda: 1 if len(users) < 4 else 2)

    def square(number):
        users.append(threading.current_thread() is threading.main_thread())
        return number**2

    assert arrays.on_threads(square, range(12)) == [number**2 for number in range(12)]
    assert users == [True] * 4 + [False] * 8


def test_an_error_in_one_piece_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        arrays.on_threads(lambda piece: 1 / piece, range(-5, 5))


def test_the_caller_s_blas_threads_are_restored():
    def threads(_=None):
        return {library.num_threads for library in arrays._blas().lib_controllers}

    with threadpool_limits(2, "blas"):
        before = threads()
        assert set().union(*arrays.on_threads(threads, range(8))) <= {1}
        assert threads() == before


@pytest.mark.parametrize(("series", "sizes"), [(0, [0]), (9, [3, 3, 3]), (11, [4, 4, 3])])
def test_blocks_are_even_and_cover_every_series(series, sizes):
    assert [len(range(series)[rows]) for rows in arrays.blocks(series, 10, 40)] == sizes
