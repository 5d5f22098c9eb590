"""The features of a pair of nodes, and the retrieval of the candidates that are worth scoring.

A `group.FeatureGroup` computes some named columns for a block of pairs. The groups are in
`groups/`, and `registry` puts them in order. `pipeline.FeaturePipeline` runs them on one graph and
gathers the columns that a model names into a matrix. What several groups read of that graph is in
`inputs.FeatureInputs`.

`retrieval.Retrieval` finds a list of candidates for each node. It draws on `graph_retriever`, which
reads a graph as it stands, and on `temporal_retriever`, which follows its events. On a typed graph
it draws on `typed_retriever`, which reads `path_rules`, `roles` and `relation_factors`.

The other modules hold the algebra that both halves use: `content` for the node features,
`item_weights` and `low_rank` for the links, and `decomposition` and `node_vectors` beneath them.
"""
