"""Finding a node's candidates at a bounded cost, and the algebra that several families share."""
