"""The columns of a table of links: which is what, and which questions that raises.

`pair_rows.read_pairs` reads any table of pairs. It asks `header` whether the first row names the
columns, and `ends` which two columns hold the ids, which `id_columns` encodes.

`link_table.read_link_table` builds on it for a whole graph. It asks `two_kinds` whether the graph
may be bipartite, `time_column` which column is the time, `signs` whether some rows may be no
links, `relation_column` whether they have types, and `direction_and_weights` what the file says
about direction.
"""
