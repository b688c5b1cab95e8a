from benchmarks.methods.trials import Trial, tables


def test_tables_give_the_mean_and_spread_of_the_seeds_that_finished(tmp_path):
    trials = [
        Trial("Set", "LSTM", "tags", seed, lambda score=score: {"tags": score})
        for seed, score in enumerate([0.7, 0.8, 0.1])
    ]
    for trial in trials[:2]:
        trial.finish(tmp_path)
    assert tables(trials, tmp_path).endswith("| LSTM | 75.0 ± 7.1 (n=2) |")
