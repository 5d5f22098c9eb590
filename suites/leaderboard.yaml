# The strong models of each family, on graphs that one machine can handle.
title: Leaderboard
seeds: 10
standings: true

columns:
  - {dataset: cora, label: Cora}
  - {dataset: citeseer, label: CiteSeer}
  - {dataset: pubmed, label: PubMed, seeds: 3}
  - {dataset: texas, label: Texas}
  - {dataset: wisconsin, label: Wisconsin}
  - {dataset: cornell, label: Cornell}
  - {dataset: minesweeper, label: Minesweeper, seeds: 3}
  - {dataset: tolokers, label: Tolokers, seeds: 3}
  - {dataset: usair, label: USAir}
  - {dataset: ns, label: NS}
  - {dataset: pb, label: PB}
  - {dataset: yeast, label: Yeast}
  - {dataset: celegans, label: Celegans}
  - {dataset: power, label: Power}
  - {dataset: router, label: Router}
  - {dataset: ecoli, label: Ecoli}
  - {dataset: heart-citeseer, label: HeaRT CiteSeer, negatives: hard, seeds: 3}
  - {dataset: heart-pubmed, label: HeaRT PubMed, seeds: 3}
  - {dataset: ogbl-ddi, seeds: 3}

# Each rival has one setting, which `python -m benchmarks.rivals` chose on validation. Its preset
# takes over where that is HeaRT's or its authors', or where it bounds the cost on a large graph.
rows:
  - ra
  - ppr
  - ease
  - model: node2vec
    label: node2vec
    settings: {walk_epochs: 2, epochs: 200, patience: 30}
  - model: gae
    label: GAE, one wide layer
    settings: {layers: 1, latent: 256, negative_ratio: 4, reconstruct_loops: false, lr: 0.003,
               masking: true, target_share: 0.3}
    preset_on: [heart-citeseer, heart-pubmed]
  - model: vgae
    label: vgae
    settings: {hidden: 128, latent: 64, feature_dropout: 0.5, masking: true, target_share: 0.3}
  - model: sage
    label: sage
    settings: {layers: 4}
    preset_on: [minesweeper, tolokers, heart-citeseer, heart-pubmed, ogbl-ddi]
  - model: graff-lp
    label: graff-lp
    settings: {dropout: 0.6}
    preset_on: [minesweeper, tolokers]
  - model: refined-gae
    label: refined-gae
    presets: false  # the authors' width takes many minutes a run on a CPU
    settings: {hidden: 256, lr: 0.005, dropout: 0.6}
  - model: sieg
    label: sieg
    settings: {batch_size: 32}
    preset_on: [pubmed, tolokers, ogbl-ddi]
    per_dataset:  # on these denser graphs an epoch costs several times as much
      pb: {hops: 1, epochs: 6}
      ecoli: {hops: 1, epochs: 6}
      yeast: {epochs: 6}
  - model: ncn
    label: ncn
    settings: {target_share: 0.1, negative_ratio: 3}
    preset_on: [cora, citeseer, pubmed, heart-citeseer, heart-pubmed, ogbl-ddi]
  - model: buddy
    label: buddy
    presets: false  # the authors' width takes many minutes a run on a CPU
    preset_on: [heart-citeseer, heart-pubmed]
  - model: mplp
    label: mplp
    settings: {negative_ratio: 3}
  - stack
