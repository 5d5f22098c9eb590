"""Users' files and Python objects, read into datasets.

A file passes through these steps, each of which imports only those before it:

1. `unpacking` gives its bytes, out of any compression.
2. `formats` parses them into a table of links. `tables` has that type, and reads its cells.
3. `links` finds the table's header, its two ends, and any weight, time and relation.
4. `attributes` gathers the nodes, and encodes their attributes as features. `typed_links` adds
   the relations and the types of node.
5. `edge_list` makes a dataset of one file, `objects` of a graph in Python, and `splits` of a
   folder with a given split. `known_pairs` reads more pairs of a dataset's nodes.

`reading.Reading` holds the user's options for all the steps. Where a file has several readings
that the options do not settle, a step raises a `questions.Question`. `export` writes a split in
the form that `splits` reads back.

Commands that only list or report must start quickly. So `reading`, `questions`, `unpacking`,
`export`, `splits.file_names`, `splits.manifest` and the packages' own files import no Arrow.
"""
