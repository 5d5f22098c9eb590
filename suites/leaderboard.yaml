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

rows:
  - ra
  - ppr
  - model: node2vec
    label: node2vec
    settings: {walk_epochs: 2, epochs: 200, patience: 30}
  - vgae
  - sage
  - graff-lp
  - {model: refined-gae, presets: false}  # the authors' width takes many minutes a run on a CPU
  - model: sieg
    per_dataset:  # on these denser graphs an epoch costs several times as much
      pb: {hops: 1, epochs: 6}
      ecoli: {hops: 1, epochs: 6}
      yeast: {epochs: 6}
  - ncn
  - {model: buddy, presets: false}  # likewise
  - mplp
  - stack
