# tgbl-wiki as a stream. Each published figure stands under the interval at which its model's
# input was updated.
title: Streams
source: the Temporal Graph Benchmark's leaderboard (Huang et al. 2023)
seeds: 1

columns:
  - {dataset: tgbl-wiki, label: every event, update: 1}
  - {dataset: tgbl-wiki, label: every 20, update: 20}  # as the leader, TPNet, is updated
  - {dataset: tgbl-wiki, label: every 200, update: 200}

rows:
  - {model: edgebank, published: {every 200: 49.5}}
  - {model: recency, published: {every event: 82.1}, not_comparable: {every event: "the leaderboard's entry combines several such rules"}}
  - {model: tgn, published: {every 200: 39.6 ± 6.0}, not_comparable: {every 200: "the published model also reads the edits' 172 features"}}
  - stack
