"""Finding the missing or the next links with a trained model, and saying how far to trust them.

`predictor.Predictor` answers requests in node numbers. It keeps a `model_on_graph`, which scores
pairs and makes each `search`. `backtests` repeats a search on the `trials`, which are graphs
without the test links, and keeps the results in a `record`: the `accuracy` of each kind of list
beside that of the `baselines`, with `intervals`, and the `calibration` that turns scores into
probabilities. `asked_nodes` finds the nodes that a user names, and `updates` adds new links and
nodes to a dataset. `evidence` and `reasons` explain a proposed pair from the graph alone.
A typed graph has its own `typed_baselines` and `path_reasons`.
"""
