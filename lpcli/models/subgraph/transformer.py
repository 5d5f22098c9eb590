"""SIEG's structural transformer: over the two targets it is the BST, over all nodes the FCT.

In the paper's equations, each head lets token i attend to token j as follows:

    Eq. 6       q_i = h_i W^Q and k_j = h_j W^K
    Eq. 7, 8    P^query_ij and P^key_ij each sum one row of a learned table per pair feature
    Eq. 5       s_ij = q_i · P^query_ij + k_j · P^key_ij, which the paper later calls b_ij
    Eq. 9       a_ij = (q_i · k_j + b_ij) / √d
    Eq. 10      the head's output for i is the sum over j of softmax(a_ij) v_j
    Eq. 11      the heads' outputs are joined, and multiplied by W^O

The virtual token and its bias are not in the paper. They follow the authors' code.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, embedding_bag

from lpcli.models.dropout import Dropout
from lpcli.models.rows import take_rows
from lpcli.models.subgraph.declarations import SiegSettings
from lpcli.models.subgraph.linear import Linear
from lpcli.models.subgraph.tokens import TABLE_ROWS, TokenGroup

_TARGETS = slice(1, 3)  # the virtual token comes first
_FEW_TOKENS = 3  # as BST has


class AttentionStructure(NamedTuple):
    """The graph structure that steers attention, which is the same in every block.

    Attributes:
        tables: [2, heads, head width, pair features * TABLE_ROWS] the lookup tables of the queries
            (Eq. 7) and of the keys (Eq. 8).
        rows: [pairs, asking tokens, tokens, pair features] positions in the tables' last axis.
        bias: [pairs, heads, asking tokens, tokens] is added to a_ij of Eq. 9. It is learned where
            either token is the virtual one, and −inf for padding.
    """

    tables: Tensor
    rows: Tensor
    bias: Tensor

    def for_asking(self, asking: slice) -> "AttentionStructure":
        """Keep only what the queries of these tokens need."""
        return AttentionStructure(self.tables, self.rows[:, asking], self.bias[:, :, asking])


class StructuralTransformer(nn.Module):
    """Summarises a pair by transformer blocks whose attention is steered by pair features.

    A learned virtual token stands before the nodes' tokens. Structure only shifts attention
    weights. Without the virtual token, nodes with equal features would offer equal values, and the
    structure would have no effect.

    Attributes:
        tables: The lookup tables of Eq. 7 and 8, which all blocks share.
        live_rows: [TABLE_ROWS] a mask that holds row 0 of every table at zero.
    """

    live_rows: Tensor

    def __init__(self, settings: SiegSettings) -> None:
        """Build the virtual token, its bias, the pair features' lookup tables, and the blocks."""
        super().__init__()
        width = settings.transformer_hidden
        heads = settings.heads
        self.virtual_token = nn.Parameter(torch.randn(width))
        self.virtual_bias = nn.Parameter(torch.randn(heads))
        shape = (2, heads, width // heads, len(settings.pair_features), TABLE_ROWS)
        self.tables = nn.Parameter(torch.randn(shape))
        self.register_buffer("live_rows", (torch.arange(TABLE_ROWS) > 0).float(), persistent=False)
        self.dropout = Dropout(settings.transformer_dropout)
        self.blocks = nn.ModuleList(TransformerBlock(settings) for _ in range(settings.blocks))
        self.norm = nn.LayerNorm(width)

    def forward(self, encoded: Tensor, group: TokenGroup) -> Tensor:
        """Run the blocks, and multiply the outputs of each pair's two targets elementwise.

        Args:
            encoded: [distinct nodes, width] the encoded features of the batch's nodes.

        Returns:
            [pairs, width], which is h^BST of Eq. 12.
        """
        nodes = take_rows(encoded, group.nodes.flatten()).view(*group.nodes.shape, -1)
        virtual = self.virtual_token.expand(len(nodes), 1, -1)
        tokens = self.dropout(torch.cat([virtual, nodes], dim=1))
        structure = self.structure(group)
        for block in self.blocks[:-1]:
            tokens = block(tokens, structure, slice(None))
        targets: Tensor = self.norm(self.blocks[-1](tokens, structure, _TARGETS))
        first, second = targets.unbind(1)
        return first * second

    def structure(self, group: TokenGroup) -> AttentionStructure:
        """Gather the lookup tables, the rows and the bias that steer attention in a group."""
        bias = torch.addcmul(group.padding, self.virtual_bias[:, None, None], group.with_virtual)
        tables = (self.tables * self.live_rows).flatten(3)
        return AttentionStructure(tables, group.rows, bias)


class TransformerBlock(nn.Module):
    """One block of SIEG's transformer: structural attention (Eq. 5-11), and a feed-forward net.

    Each of the two has a layer norm before it and a residual connection around it.

    Attributes:
        query: W^Q of Eq. 6.
        key_value: W^K of Eq. 6, and W^V, which gives v_j of Eq. 10.
        merge_heads: W^O of Eq. 11.
    """

    def __init__(self, settings: SiegSettings) -> None:
        """Build the attention's projections and the feed-forward net, each with its layer norm.

        The last layer of each starts at zero, so that the block starts as the identity.
        """
        super().__init__()
        width = settings.transformer_hidden
        self.heads = settings.heads
        self.attention_norm = nn.LayerNorm(width)
        self.query = Linear(width, width)
        self.key_value = Linear(width, 2 * width)
        self.merge_heads = Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), Linear(width, width), nn.GELU(), Linear(width, width)
        )
        self.dropout = Dropout(settings.transformer_dropout)
        # A block starts as the identity. Otherwise its output, alike for all nodes, drowns the
        # targets' features, and u ⊙ v learns their similarity only after the GNN has overfitted.
        for last_layer in (self.merge_heads, self.feed_forward[-1]):
            for parameter in last_layer.parameters():
                nn.init.zeros_(parameter)

    def forward(self, tokens: Tensor, structure: AttentionStructure, asking: slice) -> Tensor:
        """Let the tokens in `asking` attend to all tokens, and return their new vectors.

        Args:
            tokens: [pairs, tokens, width]

        Returns:
            [pairs, asking tokens, width]
        """
        normed = self.attention_norm(tokens)
        query = self.query(normed[:, asking].contiguous()).unflatten(2, (self.heads, -1))  # Eq. 6
        key, value = self.key_value(normed).unflatten(2, (2, self.heads, -1)).unbind(2)
        are_few = tokens.shape[1] <= _FEW_TOKENS
        attend = self._attend_among_few if are_few else self._attend_among_many
        joined_heads = attend(query, key, value, structure.for_asking(asking)).flatten(2)
        tokens = tokens[:, asking] + self.dropout(self.merge_heads(joined_heads))  # Eq. 11
        updated: Tensor = tokens + self.dropout(self.feed_forward(tokens))
        return updated

    def _attend_among_few(
        self, query: Tensor, key: Tensor, value: Tensor, structure: AttentionStructure
    ) -> Tensor:
        """Compute each head's attention output (Eq. 10) by one look-up and elementwise products.

        The three tensors and the result are [pairs, tokens, heads, head width].
        """
        tables, rows, bias = structure
        summed_rows = embedding(rows, tables.flatten(0, 2).T).sum(3)  # Eq. 7 and 8
        p_query, p_key = summed_rows.unflatten(3, tables.shape[:3]).unbind(3)
        q_i = query[:, :, None]
        k_j = key[:, None]
        # q_i · k_j + s_ij of Eq. 5, as [pairs, i, j, heads]
        dots = torch.addcmul(q_i * (k_j + p_query), k_j, p_key).sum(4)
        logits = bias.permute(0, 2, 3, 1).add(dots, alpha=query.shape[-1] ** -0.5)  # Eq. 9
        attention = self.dropout(logits.softmax(2))
        attended: Tensor = (attention[..., None] * value[:, None]).sum(2)  # Eq. 10
        return attended

    def _attend_among_many(
        self, query: Tensor, key: Tensor, value: Tensor, structure: AttentionStructure
    ) -> Tensor:
        """Compute each head's attention output (Eq. 10) by matrix products.

        These need no vector for each two tokens. The three tensors and the result are
        [pairs, tokens, heads, head width].
        """
        tables, rows, bias = structure
        query = query.transpose(1, 2)
        key = key.transpose(1, 2)
        # q_i · k_j, and then the two terms of Eq. 5, as [pairs, heads, i, j]
        dots = query @ key.transpose(2, 3)
        dots = dots + _dots_with_table_rows(query, tables[0], rows)
        dots = dots + _dots_with_table_rows(key, tables[1], rows.transpose(1, 2)).transpose(2, 3)
        logits = bias.add(dots, alpha=query.shape[-1] ** -0.5)  # Eq. 9
        attention = self.dropout(logits.softmax(3))
        attended: Tensor = attention @ value.transpose(1, 2)  # Eq. 10
        return attended.transpose(1, 2)


def _dots_with_table_rows(vectors: Tensor, table: Tensor, rows: Tensor) -> Tensor:
    """Dot each token's vector with the sum of the table rows that it looks up for another token.

    That is one term of Eq. 5, with the sum of Eq. 7 or 8. It takes the narrower of two routes:
    look the rows up first, or first multiply by the whole table.

    Args:
        vectors: [pairs, heads, i, head width]
        table: [heads, head width, table rows]
        rows: [pairs, i, j, pair features]

    Returns:
        [pairs, heads, i, j]
    """
    pairs, num_i, num_j, features = rows.shape
    heads, head_width, table_rows = table.shape
    if num_j * head_width < table_rows:
        by_row = table.flatten(0, 1).T.contiguous()
        summed = embedding_bag(rows.reshape(-1, features), by_row, mode="sum")
        summed = summed.view(pairs, num_i, num_j, heads, head_width).permute(0, 3, 1, 2, 4)
        return (summed * vectors[:, :, :, None]).sum(4)
    lookups = rows.reshape(pairs, 1, num_i, -1).expand(-1, heads, -1, -1)
    with_every_row = torch.einsum("phid,hdr->phir", vectors, table)
    dots = with_every_row.gather(3, lookups)
    return dots.view(pairs, heads, num_i, num_j, features).sum(4)
