"""SIEG's structural transformer: over the two targets it is the BST, over all nodes the FCT."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, embedding_bag

from lpcli.models.dropout import Dropout
from lpcli.models.subgraph.declarations import SiegSettings
from lpcli.models.subgraph.tokens import TABLE_ROWS, TokenGroup

_TARGETS = slice(1, 3)  # the virtual token comes first
_FEW_TOKENS = 3  # as BST has


class Structure(NamedTuple):
    """What steers attention, the same in every block."""

    tables: Tensor  # [2 (query, key), heads, head width, pair features * TABLE_ROWS]
    rows: Tensor  # [pairs, asking tokens, tokens, pair features] positions in the last axis
    bias: Tensor  # [pairs, heads, asking tokens, tokens]


class StructuralTransformer(nn.Module):
    """A learned virtual token stands before the nodes' tokens.

    Structure only shifts attention weights. Without the virtual token, nodes with equal features
    would offer equal values, and the structure would have no effect.
    """

    live_rows: Tensor

    def __init__(self, settings: SiegSettings) -> None:
        super().__init__()
        width, heads = settings.transformer_hidden, settings.heads
        self.virtual_token = nn.Parameter(torch.randn(width))
        self.virtual_bias = nn.Parameter(torch.randn(heads))
        shape = (2, heads, width // heads, len(settings.pair_features), TABLE_ROWS)
        self.tables = nn.Parameter(torch.randn(shape))
        # Row 0 of every table is held at zero.
        self.register_buffer("live_rows", (torch.arange(TABLE_ROWS) > 0).float(), persistent=False)
        self.dropout = Dropout(settings.transformer_dropout)
        self.blocks = nn.ModuleList(Block(settings) for _ in range(settings.blocks))
        self.norm = nn.LayerNorm(width)

    def forward(self, encoded: Tensor, group: TokenGroup) -> Tensor:
        """out(u) ⊙ out(v), [pairs, width], from the encoded features of the batch's nodes."""
        nodes = encoded.index_select(0, group.nodes.flatten()).view(*group.nodes.shape, -1)
        virtual = self.virtual_token.expand(len(nodes), 1, -1)
        tokens = self.dropout(torch.cat([virtual, nodes], dim=1))
        structure = self.structure(group)
        for block in self.blocks[:-1]:
            tokens = block(tokens, structure, slice(None))
        ends: Tensor = self.norm(self.blocks[-1](tokens, structure, _TARGETS))
        return torch.mul(*ends.unbind(1))

    def structure(self, group: TokenGroup) -> Structure:
        bias = torch.addcmul(group.padding, self.virtual_bias[:, None, None], group.with_virtual)
        return Structure((self.tables * self.live_rows).flatten(3), group.rows, bias)


class Block(nn.Module):
    def __init__(self, settings: SiegSettings) -> None:
        super().__init__()
        width, self.heads = settings.transformer_hidden, settings.heads
        self.attention_norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.merge_heads = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, width), nn.GELU(), nn.Linear(width, width)
        )
        self.dropout = Dropout(settings.transformer_dropout)
        # A block starts as the identity. Otherwise its output, alike for all nodes, drowns the
        # targets' features, and u ⊙ v learns their similarity only after the GNN has overfitted.
        for last in (self.merge_heads, self.feed_forward[-1]):
            for parameter in last.parameters():
                nn.init.zeros_(parameter)

    def forward(self, tokens: Tensor, structure: Structure, asking: slice) -> Tensor:
        """The new vectors of the tokens in `asking`."""
        normed = self.attention_norm(tokens)
        query = self.query(normed[:, asking].contiguous()).unflatten(2, (self.heads, -1))
        key, value = self.key_value(normed).unflatten(2, (2, self.heads, -1)).unbind(2)
        structure = Structure(
            structure.tables, structure.rows[:, asking], structure.bias[:, :, asking]
        )
        attend = self._among_few if tokens.shape[1] <= _FEW_TOKENS else self._among_many
        attended = attend(query, key, value, structure).flatten(2)
        tokens = tokens[:, asking] + self.dropout(self.merge_heads(attended))
        updated: Tensor = tokens + self.dropout(self.feed_forward(tokens))
        return updated

    def _among_few(self, query: Tensor, key: Tensor, value: Tensor, structure: Structure) -> Tensor:
        """By one look-up and elementwise products. All are [pairs, tokens, heads, head width]."""
        tables, rows, bias = structure
        summed = embedding(rows, tables.flatten(0, 2).T).sum(3)
        of_query, of_key = summed.unflatten(3, tables.shape[:3]).unbind(3)
        query, key = query[:, :, None], key[:, None]
        logits = torch.addcmul(query * (key + of_query), key, of_key).sum(4)  # [pairs, i, j, heads]
        attention = bias.permute(0, 2, 3, 1).add(logits, alpha=query.shape[-1] ** -0.5).softmax(2)
        attended: Tensor = (self.dropout(attention)[..., None] * value[:, None]).sum(2)
        return attended

    def _among_many(
        self, query: Tensor, key: Tensor, value: Tensor, structure: Structure
    ) -> Tensor:
        """The same by matrix products, which need no vector for each two tokens."""
        (tables, rows, bias), query, key = structure, query.transpose(1, 2), key.transpose(1, 2)
        logits = (
            query @ key.transpose(2, 3)
            + _dots_with_rows(query, tables[0], rows)
            + _dots_with_rows(key, tables[1], rows.transpose(1, 2)).transpose(2, 3)
        )
        attention = bias.add(logits, alpha=query.shape[-1] ** -0.5).softmax(3)
        attended: Tensor = self.dropout(attention) @ value.transpose(1, 2)
        return attended.transpose(1, 2)


def _dots_with_rows(vectors: Tensor, table: Tensor, rows: Tensor) -> Tensor:
    """vector_i · Σ_features table[rows_ij], as [pairs, heads, i, j].

    The narrower of two routes: look the rows up, or first multiply by the whole table.
    """
    pairs, own, others, features = rows.shape
    heads, head_width, table_rows = table.shape
    if others * head_width < table_rows:
        by_row = table.flatten(0, 1).T.contiguous()
        summed = embedding_bag(rows.reshape(-1, features), by_row, mode="sum")
        summed = summed.view(pairs, own, others, heads, head_width).permute(0, 3, 1, 2, 4)
        return (summed * vectors[:, :, :, None]).sum(4)
    lookups = rows.reshape(pairs, 1, own, -1).expand(-1, heads, -1, -1)
    dots = torch.einsum("phid,hdr->phir", vectors, table).gather(3, lookups)
    return dots.view(pairs, heads, own, others, features).sum(4)
