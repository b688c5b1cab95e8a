from tests.chaos.run import chaos


def test_a_short_chaos_run_loses_nothing(data, tmp_path):
    counts, failures = chaos(tmp_path, pages=240, streams=6, batch_pages=10, rounds=1, seed=1)
    assert not failures.total(), failures
    assert 0 < counts["by_second_model"] < counts["documents"]
