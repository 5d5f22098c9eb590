"""The models: what they share, and a folder for each family.

`registry` finds a model's `declaration.Declaration` by name, without importing the model. For a
user's own class, `outside` writes that declaration, and `outside_code` hashes and runs its source.
That hash leaves out comments and layout, by `outside_syntax`.
A declaration names the model's `settings` and the `space` in which they are tuned, and builds a
`base.Model`. The rest of lpcli holds that model as a `viewed.ViewedModel`, which shows it only
what it uses of a graph, and has `replay` take it through a stream if it cannot follow one itself.
If it knows no relations, `merged_relations` puts typed queries to it.
A model gives its scores as a plain function of pairs, or as a `ranker.Ranker`.
Each family keeps its own presets, but HeaRT's span several families, and are in `heart_presets`.

Models that learn nothing but choose hyperparameters derive from `closed_form.ClosedFormModel`.
Networks derive from `training.NeuralModel`, whose loop writes `checkpoints`. They are built from
`features`, `normalisation`, `sparse`, `rows` and `dropout`. `transfer` moves their inputs to a
device, and `recorded_steps` replays their steps on a GPU.
What they log beside their loss is added up in `logged_values`.
"""
