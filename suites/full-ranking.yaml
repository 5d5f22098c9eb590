# The rows of `compare` and the rivals from recommendation, each ranking all of a node's partners.
title: Full ranking
seeds: 3
full_ranking: true
standings: true

columns:
  - &ranked {dataset: cora, label: Cora, negatives: all, test_sources: auto}
  - {<<: *ranked, dataset: pb, label: PB}

rows:
  - ra
  - {model: node2vec, label: node2vec, settings: {walk_epochs: 3, epochs: 200, patience: 30}}
  - graff-lp
  - vgae
  - ncn
  - {model: sieg, per_dataset: {pb: {hops: 1, epochs: 6}}}
  - item-knn
  - ease
  - gf-cf
  - lightgcn
  - {model: cosine, skip: [pb]}  # PB has no node features
  - stack
