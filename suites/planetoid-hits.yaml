# The protocol that NCN and Refined-GAE report: a new 70/10/20 split for each seed, Hits@100 against
# as many random non-links as there are links, and the training links as the only input.
title: Planetoid, Hits@100
source: the README of Refined-GAE (Ma et al. 2025), and for NCNC, Table 1 of the paper on Orthogonal Common Neighbor
seeds: 10

columns:
  - &planetoid {dataset: cora, label: Cora, split: 70/10/20, metric: hits@100}
  - {<<: *planetoid, dataset: citeseer, label: CiteSeer}
  - {<<: *planetoid, dataset: pubmed, label: PubMed}

rows:
  - model: cn
    published: {cora: 33.92 ± 0.46, citeseer: 29.79 ± 0.90, pubmed: 23.13 ± 0.15}
    # The figures down to `buddy` are those of BUDDY's paper, which the later papers repeat.
    not_comparable: &from_buddys_paper
      cora: &why >-
        BUDDY's paper keeps only the largest component, and adds the validation links to the input
      citeseer: *why
      pubmed: *why
  - model: aa
    published: {cora: 39.85 ± 1.34, citeseer: 35.19 ± 1.33, pubmed: 27.38 ± 0.11}
    not_comparable: *from_buddys_paper
  - model: ra
    published: {cora: 41.07 ± 0.48, citeseer: 33.56 ± 0.17, pubmed: 27.03 ± 0.35}
    not_comparable: *from_buddys_paper
  - model: gcn
    published: {cora: 66.79 ± 1.65, citeseer: 67.08 ± 2.94, pubmed: 53.02 ± 1.39}
    not_comparable: *from_buddys_paper
  - model: sage
    published: {cora: 55.02 ± 4.03, citeseer: 57.01 ± 3.74, pubmed: 39.66 ± 0.72}
    not_comparable: *from_buddys_paper
  - model: seal
    published: {cora: 81.71 ± 1.30, citeseer: 83.89 ± 2.15, pubmed: 75.54 ± 1.32}
    not_comparable: *from_buddys_paper
  - model: buddy
    published: {cora: 88.00 ± 0.44, citeseer: 92.93 ± 0.27, pubmed: 74.10 ± 0.78}
    not_comparable: *from_buddys_paper
  - model: ncn
    published: {cora: 89.05 ± 0.96, citeseer: 91.56 ± 1.43, pubmed: 79.05 ± 1.16}
  - model: ncnc
    published: {cora: 89.65 ± 1.36, citeseer: 93.47 ± 0.95, pubmed: 81.29 ± 0.95}
  - model: refined-gae
    published: {cora: 88.17 ± 0.93, citeseer: 92.40 ± 1.23, pubmed: 80.09 ± 1.72}
  - stack
