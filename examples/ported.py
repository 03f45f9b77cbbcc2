"""Functions in TensorFlow's idiom that run unchanged on TensorFlow and on tfops.

Each takes the library as its first argument, `tf`. In a real port, `import tfops as tf` does that.
"""

import math


def decode_boxes(tf, predictions, anchors):
    """A detector's [batch, rows, columns, anchors, 5 + classes] output as corners and scores."""
    centre, extent, objectness, classes = tf.split(predictions, [2, 2, 1, -1], axis=-1)
    size = tf.shape(predictions)[1:3]
    cells = tf.stack(tf.meshgrid(tf.range(size[1]), tf.range(size[0])), axis=-1)
    centre = tf.sigmoid(centre) + tf.cast(tf.expand_dims(cells, 2), tf.float32)
    centre /= tf.cast(tf.reverse(size, [0]), tf.float32)
    half = tf.exp(extent) * anchors / 2
    corners = tf.clip_by_value(tf.concat([centre - half, centre + half], -1), 0.0, 1.0)
    return corners, tf.sigmoid(objectness) * tf.nn.softmax(classes)


def place_anchors(tf, features, sizes):
    """Every anchor size at every position of a feature map, as [batch, boxes, 4]."""
    batch, rows, columns, _ = tf.unstack(tf.shape(features))
    y, x = tf.meshgrid(tf.linspace(0.0, 1.0, rows), tf.linspace(0.0, 1.0, columns), indexing="ij")
    centres = tf.repeat(tf.reshape(tf.stack([y, x], -1), [-1, 2]), tf.shape(sizes)[0], axis=0)
    boxes = tf.concat([centres, tf.tile(sizes, [rows * columns, 1])], axis=1)
    return tf.tile(boxes[tf.newaxis], [batch, 1, 1])


def expand_beams(tf, state, beams=3):
    """Copies each example once for each beam, and folds the beams into the batch."""
    multiples = tf.concat([[1, beams], tf.ones([tf.rank(state) - 1], tf.int32)], 0)
    tiled = tf.tile(tf.expand_dims(state, 1), multiples)
    return tf.reshape(tiled, tf.concat([[-1], tf.shape(state)[1:]], 0))


def advance_beams(tf, scores, logits, state):
    """One step of beam search: the best continuations, and the state of the beams they extend."""
    batch, beams, words = tf.unstack(tf.shape(logits))
    candidates = tf.reshape(scores[..., tf.newaxis] + tf.nn.log_softmax(logits), [batch, -1])
    best, where = tf.math.top_k(candidates, beams)
    parents = tf.math.floordiv(where, words)
    return best, tf.math.floormod(where, words), tf.gather(state, parents, batch_dims=1)


def minibatch_stddev(tf, images):
    """Appends, as a channel, how much the images in each group differ."""
    shape = tf.shape(images)
    group = tf.minimum(4, shape[0])
    grouped = tf.reshape(images, tf.concat([[group, -1], shape[1:]], 0))
    spread = tf.sqrt(tf.math.reduce_variance(grouped, axis=0) + 1e-8)
    summary = tf.reduce_mean(spread, axis=[1, 2, 3], keepdims=True)
    return tf.concat([images, tf.tile(summary, [group, shape[1], shape[2], 1])], axis=-1)


def lstm_cell(tf, inputs, hidden, memory, kernel):
    with tf.name_scope("lstm"):
        gates = tf.matmul(tf.concat([inputs, hidden], 1), kernel)
        admit, candidate, keep, emit = tf.split(value=gates, num_or_size_splits=4, axis=1)
        memory = tf.sigmoid(keep + 1.0) * memory + tf.sigmoid(admit) * tf.tanh(candidate)
        return tf.sigmoid(emit) * tf.tanh(memory), memory


def masked_attention(tf, queries, keys, values, lengths):
    """Causal attention over padded sequences."""
    steps, depth = tf.shape(queries)[1], tf.shape(queries)[2]
    causal = tf.linalg.band_part(tf.fill([steps, steps], True), -1, 0)
    visible = tf.logical_and(causal, tf.sequence_mask(lengths, steps)[:, tf.newaxis])
    scores = tf.matmul(queries, keys, transpose_b=True) * tf.math.rsqrt(tf.cast(depth, tf.float32))
    return tf.einsum("bqk,bkd->bqd", tf.nn.softmax(tf.where(visible, scores, -1e9)), values)


def sample_rays(tf, origins, directions, seed, samples=6):
    """Jittered points along each ray, each with the direction that it is seen from."""
    shape = [tf.shape(origins)[0], samples]
    depths = tf.broadcast_to(tf.linspace(2.0, 6.0, samples), shape)
    depths += tf.random.stateless_uniform(shape, seed, maxval=0.5)
    points = origins[:, tf.newaxis] + depths[..., tf.newaxis] * directions[:, tf.newaxis]
    views = tf.tile(tf.math.l2_normalize(directions, -1)[:, tf.newaxis], [1, samples, 1])
    return tf.concat([points, views], -1)


def composite(tf, densities, colours):
    """Blends the colours along each ray, from the front."""
    thickness = tf.math.softplus(densities)
    weights = tf.exp(-tf.cumsum(thickness, axis=-1, exclusive=True)) * -tf.math.expm1(-thickness)
    return tf.reduce_sum(tf.expand_dims(weights, -1) * colours, axis=-2)


def upsample(tf, images, factor=2):
    shape = tf.shape(images)
    spaced = tf.reshape(images, [-1, shape[1], 1, shape[2], 1, shape[3]])
    tiled = tf.tile(spaced, [1, 1, factor, 1, factor, 1])
    return tf.reshape(tiled, shape * tf.constant([1, factor, factor, 1]))


def add_timing_signal(tf, tokens):
    steps, half = tf.shape(tokens)[1], tf.shape(tokens)[2] // 2
    rates = tf.exp(tf.range(half, dtype=tf.float32) * -math.log(1e4) / tf.cast(half, tf.float32))
    angles = tf.tensordot(tf.cast(tf.range(steps), tf.float32), rates, 0)
    signal = tf.concat([tf.sin(angles), tf.cos(angles)], 1)
    return tokens + tf.pad(signal, [[0, 0], [0, tf.shape(tokens)[2] % 2]])


def smoothed_loss(tf, logits, labels):
    classes = tf.shape(logits)[-1]
    targets = tf.one_hot(labels, classes, on_value=0.9, off_value=0.02)
    losses = tf.reduce_logsumexp(logits, -1) - tf.reduce_sum(targets * logits, -1)
    counted = tf.cast(tf.not_equal(labels, 0), logits.dtype)
    return tf.math.divide_no_nan(tf.reduce_sum(losses * counted), tf.reduce_sum(counted))


def point_features(tf, points, kernel):
    """Gives each point of a cloud its own features, and a summary of the whole cloud."""
    mean, variance = tf.nn.moments(points, [1], keepdims=True)
    local = tf.nn.gelu(tf.tensordot((points - mean) * tf.math.rsqrt(variance + 1e-5), kernel, 1))
    summary = tf.reduce_max(local, axis=1, keepdims=True)
    return tf.concat([local, tf.tile(summary, [1, tf.shape(points)[1], 1])], 2)


def write_cache(tf, cache, new, positions):
    """Stores each sequence's newest entry at its own position, then shifts the window."""
    places = tf.stack([tf.range(tf.shape(cache)[0]), positions], axis=1)
    cache = tf.tensor_scatter_nd_update(cache, places, new)
    return tf.roll(cache, -1, axis=1), tf.gather_nd(cache, places)
