"""Nodes and their attributes: from a user's tables and matrices to one matrix of features.

`attribute_files` reads one table or matrix, and finds the id of each row. `nodes` gathers the
nodes of the links and of all such files, and `class_labels` numbers the nodes' classes.

`node_features` makes the features. For each table it asks `column_kinds` what the columns hold,
leaves out those that `degree_columns` finds to be degrees, and fits `encoders` to the rest.
`row_matching` gives each node its row, and `descriptions` tells the user what became of each
column.
"""
