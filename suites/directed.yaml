# DirLinkBench: directed citation graphs, each with ten given splits.
title: Directed graphs
source: He et al. 2025 (DirLinkBench), its complete results
seeds: 10

columns:
  - {dataset: dir-cora-ml, label: Cora-ML}
  - {dataset: dir-citeseer, label: CiteSeer}

rows:
  - ra
  - katz
  - ppr
  - gcn
  - model: digae
    published: &digae {dir-cora-ml: 82.06, dir-citeseer: 83.64}
  - model: digae  # as the benchmark trains it, but without its search over 200 settings
    label: digae (benchmark's training)
    settings: {fixed_negatives: true, feature_norm: rows}
    published: *digae
  - seal
  - sieg
  - ncn
  - mplp
  - stack
