title: Quickstart
seeds: 3
columns:
  - lesmis
  - {dataset: demo, label: demo (synthetic)}
rows:
  - aa
  - gcn
  - graff-lp
  - {model: sieg, label: sieg, settings: {hops: 1, epochs: 8, batch_size: 64}}
  - stack
