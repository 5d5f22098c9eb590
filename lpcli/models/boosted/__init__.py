"""`stack`: the best simple rule for a graph, corrected by boosted trees.

`stack.Stack` is the model. It scores single pairs against sampled negatives, and otherwise ranks
retrieved lists of candidates. `pair_examples` and `list_examples` turn the task's own rule for
splitting the training graph into `examples` with their `loss`. `rules` fits the best simple rule to
those, and `boosting` grows LightGBM's trees on top of it. `scoring` applies the resulting
`ensemble` to a graph, and remembers `list_bests`. All of them get their features through
`feature_source`. On a typed graph, `typed_training` first learns how to retrieve.

`trees` holds the trees, which `tree_text` reads from LightGBM's text. Neither needs LightGBM to
score, so a stored run does not import it.
"""
