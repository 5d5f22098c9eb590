# One good model from each family, for a graph that nothing is known about. It has no columns of
# its own: lpcli suite run compare.yaml --dataset links.csv
title: One model from each family
seeds: 3
full_ranking: true  # since a list of partners is what `predict` is used for

# On a large graph, `max_targets` keeps an epoch to a fresh sample of the links.
rows:
  - ra
  - model: node2vec
    label: node2vec
    settings: {walk_epochs: 3, epochs: 200, patience: 30, max_targets: 200000}
  - {model: graff-lp, label: graff-lp, settings: {max_targets: 200000}}
  - {model: vgae, label: vgae, settings: {max_targets: 200000}}
  - {model: ncn, label: ncn, settings: {max_targets: 50000}}
  - {model: sieg, label: sieg, settings: {max_targets: 20000}}
  - gf-cf
  - {model: recency, only_with_time: true}
  - {model: edgebank, only_with_time: true}
  - {model: tgn, label: tgn, only_with_time: true, settings: {max_targets: 100000}}
  - stack
