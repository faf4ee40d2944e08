from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_info, threadpool_limits

from wakeduel.core.blas_threads import blas_threads_for, one_blas_thread


def threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_the_callers_setting_returns_when_the_last_user_leaves():
    with threadpool_limits(2, "blas"):
        with one_blas_thread:
            with blas_threads_for(100):
                assert threads() == {1}
            assert threads() == {1}
        assert threads() == {2}
        with blas_threads_for(5000):
            assert threads() == {2}


def test_any_thread_can_set_the_limit_in_its_turn():
    def inside():
        with one_blas_thread:
            return threads()

    before = threads()
    with ThreadPoolExecutor(1) as worker:
        assert [inside(), worker.submit(inside).result(), inside()] == [{1}] * 3
    assert threads() == before
