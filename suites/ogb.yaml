# OGB's link benchmarks under their official protocols, each model with its preset for the dataset.
title: OGB link prediction
source: the OGB leaderboard, and for SEAL, the README of facebookresearch/SEAL_OGB
seeds: 10

columns: [ogbl-ddi, ogbl-collab, ogbl-ppa, ogbl-citation2, ogbl-vessel]

rows:
  - {model: cn, published: {ogbl-ddi: 17.73}}
  - {model: aa, published: {ogbl-ddi: 18.61}}
  - ra
  - gcn
  - sage
  - ncn
  - {model: seal, published: {ogbl-ddi: 30.56 ± 3.86}}
  - sieg
