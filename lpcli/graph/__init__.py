"""The graph, which is all that a model sees of a dataset. It knows nothing of a task.

`graph.Graph` holds the nodes by type and the links, with their weights and their `events.Events`.
`typed_graph.TypedGraph` is a graph whose links have `relations`, some of which may be `copies`.
`csr.Csr` is the one form of sparse matrix in which links and rows of scores are passed around.
`node_names` maps node numbers to the user's ids, and `clock` and `spans` put times into words.
"""
