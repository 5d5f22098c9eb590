"""Compiled routines on plain arrays. They release the GIL, so threads run them in parallel.

Kernels check no bounds, and know nothing of graphs or tasks. A sparse matrix reaches them as the
arrays that `csr` describes. `jit` compiles them, `warm_up` starts numba early, `threads` runs them
ahead of their consumer, and `randomness` gives them random numbers.

Each kind of walk has one kernel:

| Module | The walks |
|---|---|
| `steps` | All walks of two steps, for a pair or from a node, and those of three for a pair |
| `walk_features` | Walks from both ends of a pair, sampled beyond a budget |
| `reach_walks` | Walks from a node that go on only from the strongest nodes of each step |
| `stream_walks` | Walks from a node over the latest contacts in a stream |
| `shells` | No walk is counted, and only the nodes at distance two are listed |
| `distances` | Shortest paths |
| `proximity`, `diffusion` | Walks of every length, by local pushes or by powers of the matrix |
| `walks` | Single random walks |

`neighbours`, `similar_items` and `proximity` take their walks of two steps from `steps`.

Four kernels are assembled from several modules. `reach` finds and describes candidates in a
static graph, from the `reach_*` modules. `sweep` does so in a stream, from the `stream_*` modules.
`subgraphs` cuts out enclosing subgraphs, with the `subgraph_*` modules. `typed_candidates` finds
and describes the answers to a typed query, from `typed_links`, `relation_paths`, `path_rules` and
the modules of `evidence`.

`candidate_rows`, `top_k` and `ranking` filter, select and rank rows of scored partners.
`leaves` merges the nodes of a subgraph that a GNN cannot tell apart. `convolution`, `decay`,
`lanes`, `padding`, `pieces`, `ranking_loss`, `sketches`, `strings`, `trees` and `vectors` each
stand alone.

Three idioms serve speed in inner loops. A loop that collects items always writes the next one, and
then adds a boolean to its count, because a branch there would often be mispredicted. An index is
cast to `np.uint32`, because numba then omits its test for a negative index. A loop that
takes rows of arrays is a `borrowing_kernel`, which counts no references to them.

numba's cache notices a change only in a kernel's own file. After editing a kernel or a constant
that another file uses, delete the `.nbi` and `.nbc` files in `__pycache__`.
"""
