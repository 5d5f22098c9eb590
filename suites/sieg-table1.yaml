# SIEG's Table 1: SEAL, with NGNN layers on ppa and citation2, with and without neighbour features.
# Every setting is spelled out, so that new defaults cannot change it.
title: SIEG, Table 1
source: Shi et al. 2024, Table 1
seeds: 10
settings: {max_targets: null}

columns:
  - {dataset: ogbl-ppa, split: official}
  - {dataset: ogbl-citation2, split: official}
  - {dataset: ogbl-vessel, split: official}

rows:
  - model: ngnn
    label: SEAL w/ NF
    settings: {epochs: 4, patience: 4, lr: 0.00015, weight_decay: 0, target_share: 0.6,
               valid_share: 0.4, features: true, batch_size: 128, batch_nodes: 65536, hops: 1,
               max_nodes_per_hop: null, hidden: 96, dropout: 0.5, layers: 3, sortpool_k: null,
               feature_dropout: 0, ngnn_layers: first, ngnn_stages: 1, feature_norm: none}
    per_dataset:
      ogbl-citation2: {epochs: 15, lr: 2e-05, target_share: 0.08, valid_share: 0.04, batch_size: 64,
                       hidden: 32, ngnn_layers: all, ngnn_stages: 2}
      ogbl-vessel: {epochs: 20, lr: 0.0001, target_share: 1, valid_share: 1, batch_size: 256,
                    max_nodes_per_hop: 100, hidden: 128, ngnn_layers: none, feature_norm: columns}
    published: {ogbl-ppa: 59.71 ± 2.45, ogbl-citation2: 88.91 ± 0.22, ogbl-vessel: 80.50 ± 0.21}
  # The paper prints the same figures as SIEG w/o BST in Table 5.
  - model: sieg
    label: SEAL w/o NF
    settings: {epochs: 4, patience: 4, lr: 0.00015, weight_decay: 0, target_share: 0.6,
               valid_share: 0.4, features: true, batch_size: 128, batch_nodes: 65536, hops: 1,
               max_nodes_per_hop: null, hidden: 96, dropout: 0.5, layers: 3, sortpool_k: null,
               feature_dropout: 0, ngnn_layers: first, ngnn_stages: 1, gnn: true,
               neighbour_features: false, transformer: none, blocks: 3, transformer_hidden: 128,
               heads: 8, transformer_dropout: 0.1, pair_features: [spd, spn, jaccard, aa, ra],
               spd_scope: subgraph, feature_norm: none}
    per_dataset:
      ogbl-citation2: {epochs: 15, lr: 2e-05, target_share: 0.08, valid_share: 0.04, batch_size: 64,
                       hidden: 32, ngnn_layers: all, ngnn_stages: 2,
                       pair_features: [spd, spn, jaccard, aa]}
      ogbl-vessel: {epochs: 20, lr: 0.0001, target_share: 1, valid_share: 1, batch_size: 256,
                    max_nodes_per_hop: 100, hidden: 128, ngnn_layers: none,
                    pair_features: [spd, spn, jaccard]}
    published: {ogbl-ppa: 60.05 ± 4.85, ogbl-citation2: 89.18 ± 0.11, ogbl-vessel: 84.70 ± 0.70}
