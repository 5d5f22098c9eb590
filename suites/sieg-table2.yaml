# SIEG's Table 2: BSA against FCA, and the timings of Figure 3, with the authors' transformer of 3
# blocks. Every setting is spelled out, so that new defaults cannot change it.
title: SIEG, Table 2
kind: timing
source: Shi et al. 2024, Table 2 and Figure 3
seeds: 1

settings: {epochs: 1, patience: 4, lr: 0.001, weight_decay: 0, features: true, batch_size: 128,
           hops: 2, max_nodes_per_hop: 100, hidden: 32, dropout: 0.5, layers: 3, sortpool_k: null,
           feature_dropout: 0.5, ngnn_layers: none, ngnn_stages: 1, gnn: true,
           neighbour_features: false, transformer: bst, blocks: 3, transformer_hidden: 128,
           heads: 8, transformer_dropout: 0.1, pair_features: [spd, spn, cn, jaccard, aa],
           spd_scope: subgraph, target_share: 1, valid_share: 1, batch_nodes: 65536,
           max_targets: null, feature_norm: none}

columns:
  - {dataset: cora, label: Cora, split: 85/5/10}
  - dataset: ogbl-citation2
    split: official
    settings: {hops: 1, target_share: 0.08, valid_share: 0.04}

rows:
  - model: sieg
    label: SIEG
  - model: sieg
    label: SIEG (FCT)
    settings: {transformer: fct}
    skip: [ogbl-citation2]
  - model: sieg
    label: SIEG w/o GNN
    settings: {gnn: false}
  - model: sieg
    label: SIEG (FCT) w/o GNN
    settings: {gnn: false, transformer: fct}
    skip: [ogbl-citation2]

speedups:
  - {row: SIEG, over: SIEG (FCT), published: {cora: 10}}
  - {row: SIEG w/o GNN, over: SIEG (FCT) w/o GNN, published: {cora: 16}}

scaling:
  sizes: [16, 32, 64, 128, 256, 512, 1024]
  transformers:
    - label: FCA
      settings: {transformer: fct, blocks: 3, transformer_hidden: 128, heads: 8}
      stated: {spd: O(N(N+E) log N), attention: O(N²D + ND²)}
    - label: BSA
      settings: {transformer: bst, blocks: 3, transformer_hidden: 128, heads: 8}
      stated: {spd: O((N+E) log N), attention: O(D²)}
