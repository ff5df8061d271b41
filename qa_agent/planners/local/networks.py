"""The parser's network and the verifier's.

Both start from the pretrained encoder, and read a question's word pieces together with one vector for each item.
Attention between them is steered by how well a word fits an item, and by how two items are joined in the schema.
Nothing in the weights stands for a particular label or property.
"""

from typing import NamedTuple

from qa_agent.models.encoder import POSITION_VECTORS, WORD_VECTORS
from qa_agent.models.layers import DEPTH, HEADS, MASKED, WIDTH, Array, Layers
from qa_agent.planners.local.features import LONGEST_PLAN
from qa_agent.planners.local.grammar import KEYWORDS, STEPS

PAIR_WIDTH = 24
DECODER_WIDTH = 192
DECODER_HEADS = 6
DECODER_DEPTH = 2
_FOCUS = 8


class Batch(NamedTuple):
    """The arrays of `Features`, with a first axis for the batch. A mask is 1 where there is no padding."""

    pieces: Array
    piece_positions: Array
    piece_traits: Array
    piece_mask: Array
    phrases: Array  # (batch, item, 3, 2 * WIDTH): each phrase's sentence vector, then its mean word vector
    item_traits: Array
    positions: Array
    item_mask: Array
    fits: Array
    relations: Array  # (batch, item, item, relation)
    pending: Array


class Memory(NamedTuple):
    """What the decoder reads."""

    table: Array  # the keywords, the items and the word pieces
    states: Array  # the items and the word pieces
    padding: Array
    keys: list[Array]
    values: list[Array]
    links: Array  # (batch, piece, item * _FOCUS)
    pending: Array


def encode(layers: Layers, batch: Batch, extra: Array = 0) -> tuple[Array, Array]:
    """A state for each item and then each word piece, and a vector for each pair of a piece and an item."""

    def at(positions: Array) -> Array:
        return layers.lookup(POSITION_VECTORS.removesuffix(".weight"), positions, 512, WIDTH)

    segments = layers.table("embeddings.token_type_embeddings", 2, WIDTH)
    count, length = batch.positions.shape

    words = layers.dropout(layers.weights[WORD_VECTORS][batch.pieces], 0.04, whole_rows=True)
    word_facts = layers.join([batch.piece_traits, layers.largest(batch.fits, 2)], -1)
    words = words + at(batch.piece_positions) + segments[0] + _small(layers, "word_facts", word_facts)
    phrases = layers.dropout(batch.phrases, 0.15, whole_rows=True)
    item_facts = layers.join([batch.item_traits, layers.largest(batch.fits, 1)], -1)
    meanings = layers.join([phrases[:, :, 0, :WIDTH], phrases[:, :, 1], phrases[:, :, 2, :WIDTH]], -1)
    items = phrases[:, :, 0, WIDTH:] + at(batch.positions) + segments[1] + extra
    items = items + _small(layers, "item_facts", item_facts) + 0.3 * layers.linear("meanings", meanings, WIDTH)
    states = layers.dropout(layers.norm("embeddings.LayerNorm", layers.join([items, words], 1)), 0.1)

    kinds = layers.linear("pair.kinds", batch.item_traits, 3 * PAIR_WIDTH).reshape(count, length, 3, PAIR_WIDTH)
    between = layers.linear("pair.relations", 3 * batch.relations, PAIR_WIDTH)
    between = layers.relu(between + kinds[:, :, None, 0] + kinds[:, None, :, 1])
    links = layers.relu(layers.linear("pair.fits", 4 * batch.fits, PAIR_WIDTH) + kinds[:, None, :, 2])
    padding = MASKED * (1 - layers.join([batch.item_mask, batch.piece_mask], 1))[:, None, None]
    for number in range(DEPTH):
        item_bias = layers.linear(f"bias.{number}.items", between, HEADS).swapaxes(1, 3)
        link_bias = layers.linear(f"bias.{number}.links", links, 2 * HEADS).swapaxes(1, 3)
        of_items = layers.join([item_bias, link_bias[:, :HEADS]], 3)
        of_words = layers.widen(link_bias[:, HEADS:].swapaxes(2, 3), links.shape[1])
        states = layers.bert_layer(number, states, 2 * layers.join([of_items, of_words], 2) + padding)
    return states, links


def _small(layers: Layers, name: str, facts: Array) -> Array:
    """An addition to a word vector, which is itself small."""
    return 0.15 * layers.linear(f"{name}.out", layers.relu(layers.linear(f"{name}.in", 2 * facts, 128)), WIDTH)


def remember(layers: Layers, batch: Batch) -> Memory:
    encoded, links = encode(layers, batch)
    count, pieces, _, _ = links.shape
    states = layers.norm("memory.norm", layers.linear("memory", layers.dropout(encoded, 0.1), DECODER_WIDTH))
    keywords = layers.table("keywords", len(KEYWORDS), DECODER_WIDTH)[None] + 0 * states[:, :1]
    return Memory(
        layers.join([keywords, states], 1),
        states,
        MASKED * (1 - layers.join([batch.item_mask, batch.piece_mask], 1))[:, None, None],
        [layers.heads(f"decoder.{number}.memory.key", states, DECODER_HEADS) for number in range(DECODER_DEPTH)],
        [layers.heads(f"decoder.{number}.memory.value", states, DECODER_HEADS) for number in range(DECODER_DEPTH)],
        layers.linear("focus.links", links, _FOCUS).reshape(count, pieces, -1),
        batch.pending,
    )


class Steps(NamedTuple):
    """Some decisions of each of several Plans."""

    rows: Array  # (batch, step, 4, DECODER_WIDTH): the table's rows that `features.step_input` names
    kinds: Array
    times: Array
    used: Array  # (batch, step, item)
    visible: Array  # added to the attention between steps


def decode(layers: Layers, memory: Memory, steps: Steps, past: list[Array] | None) -> tuple[Array, list[Array]]:
    """A score for each row of the table at each step, and the `past` with which to go on to later steps."""
    count, length, items = steps.used.shape
    unused = ((1 - steps.used) * memory.pending[:, None]) @ memory.states[:, :items]
    told = [steps.rows[:, :, 0], steps.rows[:, :, 1] + steps.rows[:, :, 2], steps.rows[:, :, 3], 0.3 * unused]
    states = layers.linear("decoder.input", layers.dropout(layers.join(told, -1), 0.1), DECODER_WIDTH)
    states = states + layers.lookup("decoder.kinds", steps.kinds, len(STEPS), DECODER_WIDTH)
    states = states + layers.lookup("decoder.times", steps.times, LONGEST_PLAN, DECODER_WIDTH)
    seen = []
    for number in range(DECODER_DEPTH):
        name = f"decoder.{number}"
        normal = layers.norm(f"{name}.own.norm", states)
        own = layers.join(
            [layers.heads(f"{name}.own.{part}", normal, DECODER_HEADS)[None] for part in ("key", "value")], 0
        )
        seen.append(layers.join([past[number], own], 3) if past else own)
        states = states + _attention(layers, f"{name}.own", normal, seen[-1][0], seen[-1][1], steps.visible)
        normal = layers.norm(f"{name}.memory.norm", states)
        keys, values = memory.keys[number], memory.values[number]
        states = states + _attention(layers, f"{name}.memory", normal, keys, values, memory.padding)
        hidden = layers.relu(layers.linear(f"{name}.in", layers.norm(f"{name}.norm", states), 3 * DECODER_WIDTH))
        states = states + layers.dropout(layers.linear(f"{name}.out", hidden, DECODER_WIDTH), 0.1)
    states = layers.norm("decoder.norm", states)

    # An item is favoured if it fits the words that the decoder is looking at.
    scale, words = DECODER_WIDTH**-0.5, memory.states[:, items:].swapaxes(1, 2)
    focus = layers.linear("focus", states, DECODER_WIDTH) @ words * scale + memory.padding[:, 0, :, items:]
    gates = layers.linear("focus.gates", states, _FOCUS + 1)
    near = (layers.softmax(focus) @ memory.links).reshape(count, length, items, _FOCUS)
    pointed = layers.linear("pointer", states, DECODER_WIDTH) @ memory.states.swapaxes(1, 2) * scale
    for_items = pointed[..., :items] + (near * gates[:, :, None, 1:]).sum(-1) + 3 * steps.used * gates[..., :1]
    return layers.join([layers.linear("choice", states, len(KEYWORDS)), for_items, pointed[..., items:]], -1), seen


def _attention(layers: Layers, name: str, states: Array, keys: Array, values: Array, bias: Array) -> Array:
    attended = layers.attend(layers.heads(f"{name}.query", states, DECODER_HEADS), keys, values, bias)
    return layers.dropout(layers.linear(f"{name}.output", attended, DECODER_WIDTH), 0.1)


def verify(layers: Layers, batch: Batch, keywords: Array, kinds: Array, times: Array) -> Array:
    """For each part of a Plan and then each word piece, the log-odds that it is accounted for.

    The Plan is right only if all are, so its probability is the product of theirs.
    """
    parts = layers.lookup("parts.keywords", keywords, len(KEYWORDS), WIDTH).sum(2)
    parts = parts + layers.lookup("parts.kinds", kinds, len(STEPS), WIDTH)
    parts = parts + layers.lookup("parts.times", times, LONGEST_PLAN, WIDTH)
    states, _ = encode(layers, batch, 0.15 * parts)
    hidden = layers.gelu(layers.linear("verdict.in", layers.dropout(states, 0.1), 128))
    return 4 + 2 * layers.linear("verdict.out", hidden, 1)[..., 0]
