"""Every rule, with the primitives that it is for. Those of one primitive are tried in order."""

import collections
from collections.abc import Iterable

from tfops._untile.interpreter import Row
from tfops._untile.rules import (
    along_axes,
    calls,
    control_flow,
    conv,
    custom_jvp,
    cuts,
    dot,
    gathers,
    joins,
    lookups,
    moves,
    pairwise,
    softmax,
    totals,
)
from tfops._untile.rules.choice import computing, copying, looking_back, moving
from tfops._untile.rules.control_flow import nesting
from tfops._untile.work import CHEAP, COSTLY

ROWS: list[tuple[str, Row]] = [
    # Patterns of several ops.
    ("sub", Row(pairwise.start)),
    ("abs integer_pow mul square", Row(pairwise.follow)),
    ("reduce_sum", Row(pairwise.finish)),
    ("add", Row(dot.add_bias)),
    ("add", Row(along_axes.residual)),
    ("exp", looking_back(softmax.exponential)),
    ("custom_jvp_call", Row(softmax.whole)),
    ("dot_general", Row(softmax.weighted_sum)),
    ("dot_general", looking_back(lookups.one_hot)),
    ("dot_general", looking_back(dot.distribute)),
    ("dynamic_slice slice", looking_back(cuts.ahead)),
    ("reduce_sum", looking_back(totals.ahead)),
    # Making copies.
    ("gather", looking_back(gathers.gather)),
    ("concatenate stack", looking_back(joins.concatenate)),
    ("tfops_tile", copying(moves.our_tile)),
    ("tile", copying(lambda eqn, x: x.tile(eqn.params["reps"]))),
    ("broadcast_in_dim", copying(moves.broadcast)),
    # Moving elements.
    ("reshape", moving(moves.reshape)),
    ("squeeze", moving(moves.squeeze)),
    ("transpose", moving(lambda eqn, x: x.transpose(eqn.params["permutation"]))),
    ("rev", moving(lambda eqn, x: x.reverse(eqn.params["dimensions"]))),
    ("slice", moving(moves.strided_slice)),
    ("split", moving(lambda eqn, x: x.cut(eqn.params["axis"], eqn.params["sizes"]))),
    ("unstack", moving(moves.unstack)),
    ("dynamic_slice", moving(moves.dynamic_slice)),
    ("reshard sharding_constraint", moving(moves.constrain)),
    # Computing.
    (" ".join(CHEAP | COSTLY), computing(along_axes.elementwise)),
    ("tfops_borrow tfops_veil", computing(along_axes.elementwise)),
    ("cumlogsumexp cummax cummin cumprod cumsum", computing(along_axes.cumulative)),
    ("tfops_running top_k", computing(along_axes.running)),
    ("sort", computing(along_axes.sort)),
    ("pad", computing(along_axes.pad)),
    ("dynamic_update_slice", computing(along_axes.update)),
    ("reduce_window_max reduce_window_min reduce_window_sum", computing(along_axes.pool)),
    ("reduce_and reduce_max reduce_min reduce_or", computing(along_axes.extreme)),
    ("argmax argmin", computing(along_axes.position)),
    ("reduce_sum", computing(along_axes.add_up)),
    ("reduce_prod", computing(along_axes.multiply_out)),
    ("dot_general", computing(dot.dot)),
    ("tfops_fence", Row(dot.fence)),
    ("conv_general_dilated tfops_conv", computing(conv.convolve)),
    # Ops that hold programs. A `custom_vjp` has no rule, since its gradient need not be linear.
    ("custom_jvp_call", Row(custom_jvp.call)),
    ("jit", Row(calls.inline, starts=True)),
    ("jit", nesting(calls.placed_jit)),
    ("shard_map", nesting(calls.shard_map)),
    ("remat2", nesting(control_flow.checkpoint)),
    ("cond", nesting(control_flow.cond)),
    ("scan", nesting(control_flow.scan)),
    ("while", nesting(control_flow.while_loop)),
]


def by_primitive(rows: Iterable[tuple[str, Row]]) -> dict[str, list[Row]]:
    table = collections.defaultdict(list)
    for names, row in rows:
        for name in names.split():
            table[name].append(row)
    return dict(table)


TABLE = by_primitive(ROWS)
