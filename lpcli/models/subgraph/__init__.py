"""Models that classify the subgraph enclosing a pair. The pair's two nodes are its targets.

`frame.SubgraphModel` extracts subgraphs in batches, for training and for scoring, and a model turns
each batch into its network's inputs. `seal` and `sieg` share the network in `dgcnn`, its inputs in
`batch`, and their way of training in `dgcnn_model`. SIEG adds the `transformer`, whose inputs are
in `tokens`, and which `stopwatch` times. `s3grl` has powers of a matrix in place of a GNN. `surel`
has random walks in place of a subgraph, and so builds on the frame of the node models.

Scoring has two shortcuts, which both use the parts of a `split_network`. `distant_pairs` scores
the pairs whose subgraph falls into two pieces, and computes each piece once. `twin_leaves` scores
the other pairs, and computes equal rows of a subgraph once.

`padding` brings training batches to a few shapes, so that a GPU can replay recorded steps on them.
`declarations` has the settings and the registry's entries, and `presets` the settings by dataset.
"""
