import os

import pytest

from venire._util.parallel import parallel_map


@pytest.mark.parametrize("count", [0, 1, 500])
def test_results_come_in_order_and_only_a_few_tasks_run_ahead(count):
    started, results = [], []
    for result in parallel_map(lambda n: started.append(n) or n, range(count), "Testing"):
        results.append(result)
        assert len(started) <= len(results) + 2 * os.cpu_count()
    assert results == list(range(count))
