# SIEG's Table 5: the ablation. Every setting is spelled out, so that new defaults cannot change it.
title: SIEG, Table 5
source: Shi et al. 2024, Table 5
seeds: 10

settings: {epochs: 12, patience: 4, lr: 0.001, weight_decay: 0, features: true, batch_size: 128,
           hops: 2, max_nodes_per_hop: 100, hidden: 32, dropout: 0.5, layers: 3, sortpool_k: null,
           feature_dropout: 0.5, ngnn_layers: none, ngnn_stages: 1, gnn: true,
           neighbour_features: false, transformer: bst, blocks: 1, transformer_hidden: 64, heads: 8,
           transformer_dropout: 0.1, pair_features: [spd, spn, cn, jaccard, aa],
           spd_scope: subgraph, target_share: 1, valid_share: 1, batch_nodes: 65536,
           max_targets: null, feature_norm: none}

columns:
  - dataset: ogbl-ppa
    split: official
    settings: {hops: 1, feature_dropout: 0, blocks: 3, transformer_hidden: 128,
               max_nodes_per_hop: null, hidden: 96, ngnn_layers: first,
               pair_features: [spd, spn, jaccard, aa, ra], epochs: 4, lr: 0.00015,
               target_share: 0.6, valid_share: 0.4}
  - dataset: ogbl-citation2
    split: official
    settings: {hops: 1, feature_dropout: 0, blocks: 3, transformer_hidden: 128,
               max_nodes_per_hop: null, ngnn_layers: all, ngnn_stages: 2,
               pair_features: [spd, spn, jaccard, aa], batch_size: 64, epochs: 15, lr: 2e-05,
               target_share: 0.08, valid_share: 0.04}
  - dataset: ogbl-vessel
    split: official
    settings: {hops: 1, feature_dropout: 0, blocks: 3, transformer_hidden: 128, hidden: 128,
               pair_features: [spd, spn, jaccard], batch_size: 256, epochs: 20, lr: 0.0001}
  - dataset: pubmed
    label: PubMed
    split: 85/5/10
    settings: {epochs: 4}
  - {dataset: cora, label: Cora, split: 85/5/10}
  - {dataset: citeseer, label: CiteSeer, split: 85/5/10}

rows:
  - model: sieg
    label: SIEG w/o NF
    published: {ogbl-ppa: 63.22 ± 1.74, ogbl-citation2: 89.87 ± 0.18, ogbl-vessel: 96.87 ± 0.01,
                pubmed: 98.74 ± 0.04, cora: 93.92 ± 0.05, citeseer: 92.10 ± 0.44}
  - model: sieg
    label: SIEG w/ NF
    settings: {neighbour_features: true}
    published: {ogbl-ppa: 61.88 ± 4.33, ogbl-citation2: 89.57 ± 0.10, ogbl-vessel: 96.77 ± 0.01,
                pubmed: 98.50 ± 0.09, cora: 93.04 ± 0.54, citeseer: 90.85 ± 0.74}
  - model: sieg
    label: SIEG w/o BST
    settings: {transformer: none}
    published: {ogbl-ppa: 60.05 ± 4.85, ogbl-citation2: 89.18 ± 0.11, ogbl-vessel: 84.70 ± 0.70,
                pubmed: 97.94 ± 0.08, cora: 93.24 ± 0.43, citeseer: 88.22 ± 1.18}
  - model: sieg
    label: SIEG w/o GNN
    settings: {gnn: false}
    published: {ogbl-ppa: 33.46 ± 2.58, ogbl-citation2: 85.86 ± 0.04, ogbl-vessel: 94.88 ± 0.01,
                pubmed: 96.32 ± 0.23, cora: 91.26 ± 0.47, citeseer: 85.57 ± 1.29}
  - model: sieg
    label: FCT w/o NF
    settings: {transformer: fct}
    published: {pubmed: 97.35 ± 0.31, cora: 93.22 ± 0.33, citeseer: 86.94 ± 1.98}
    skip: [ogbl-ppa, ogbl-citation2, ogbl-vessel]
  - model: sieg
    label: FCT w/ NF
    settings: {neighbour_features: true, transformer: fct}
    published: {pubmed: 96.55 ± 0.35, cora: 92.30 ± 0.46, citeseer: 84.69 ± 0.90}
    skip: [ogbl-ppa, ogbl-citation2, ogbl-vessel]
  - model: sieg
    label: FCT w/o GNN
    settings: {gnn: false, transformer: fct}
    published: {pubmed: 95.56 ± 0.13, cora: 90.35 ± 0.60, citeseer: 84.03 ± 0.16}
    skip: [ogbl-ppa, ogbl-citation2, ogbl-vessel]
  - model: sieg
    label: FCT w/o FCT
    settings: {transformer: none}
    published: {ogbl-ppa: 60.05 ± 4.85, ogbl-citation2: 89.18 ± 0.11, ogbl-vessel: 84.70 ± 0.70,
                pubmed: 97.94 ± 0.08, cora: 93.24 ± 0.43, citeseer: 88.22 ± 1.18}
