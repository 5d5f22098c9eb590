"""The elementwise product of the vectors of a pair's two nodes, and its gradient, on a CPU."""

from lpcli.arrays import Floats, Pairs
from lpcli.kernels.jit import borrowing_kernel


@borrowing_kernel
def multiply_ends(vectors: Floats, pairs: Pairs, products: Floats) -> None:
    """Write vectors[u] ⊙ vectors[v] into the row of `products` for each pair (u, v)."""
    for pair in range(len(pairs)):
        first = vectors[pairs[pair, 0]]
        second = vectors[pairs[pair, 1]]
        product = products[pair]
        for column in range(len(product)):
            product[column] = first[column] * second[column]


@borrowing_kernel
def add_end_gradients(
    vectors: Floats, pairs: Pairs, gradient: Floats, as_first: Floats, as_second: Floats
) -> None:
    """Backpropagate through `multiply_ends`.

    Args:
        gradient: [pairs, width] the gradient of the products.
        as_first: [nodes, width] receives what each node gets from the pairs that start with it.
        as_second: [nodes, width] receives what it gets from the pairs that end with it.
    """
    for pair in range(len(pairs)):
        first_node = pairs[pair, 0]
        second_node = pairs[pair, 1]
        _add_product(as_first[first_node], gradient[pair], vectors[second_node])
        _add_product(as_second[second_node], gradient[pair], vectors[first_node])


@borrowing_kernel
def _add_product(total: Floats, left: Floats, right: Floats) -> None:
    """Add the elementwise product of two vectors to a third."""
    for column in range(len(total)):
        total[column] += left[column] * right[column]
