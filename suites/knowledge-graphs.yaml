# Knowledge graphs under the usual filtered ranking of all entities, from both ends of a triple.
title: Knowledge graphs
source: >-
  the READMEs of facebookresearch/kbc (ComplEx-N3, rank 100),
  DeepGraphLearning/KnowledgeGraphEmbedding (RotatE), DeepGraphLearning/NBFNet and tsafavi/codex
seeds: 3

columns: [umls, codex-s, wn18rr, fb15k-237]

rows:
  - model: complex
    published: {wn18rr: 47, fb15k-237: 35, codex-s: 46.5}
    not_comparable:
      codex-s: the published ComplEx was trained by LibKGE, with tuned settings and without N3
  - model: rotate
    published: {wn18rr: 47.7, fb15k-237: 33.7}
  - model: nbfnet
    published: {wn18rr: 55.1, fb15k-237: 41.5}
  - stack
