"""The parameters of JAX's primitives whose meaning we know.

A later JAX may add one that changes what a primitive computes. Code that reasons about an equation,
and does not merely run it, first asks `is_understood`.
"""

from typing import Any

# A primitive that is not listed is known to have no parameters.
_PRIMITIVES_BY_PARAMETERS = {
    "accuracy": "cbrt cos erfc exp exp2 expm1 log log1p log2 logistic rsqrt sin sqrt tan tanh",
    "axes": "pvary reduce_and reduce_or reduce_prod",
    "axes index_dtype": "argmax argmin",
    "axes out_sharding": "reduce_max reduce_min reduce_sum",
    "axis": "stack unstack",
    "axis is_stable k": "top_k",
    "axis reverse": "cumlogsumexp cummax cummin cumprod cumsum",
    "axis sizes": "split",
    "base_dilation padding window_dilation window_dimensions window_strides": (
        "reduce_window_max reduce_window_min reduce_window_sum"
    ),
    "batch_group_count dimension_numbers feature_group_count lhs_dilation out_sharding padding "
    "precision preferred_element_type rhs_dilation window_strides": "conv_general_dilated",
    "body_jaxpr body_nconsts cond_jaxpr cond_nconsts": "while",
    "branches": "cond",  # With `branches_platforms`, each is only lowered for its own platform.
    "broadcast_dimensions shape sharding": "broadcast_in_dim",
    "call_jaxpr jvp_jaxpr_fun num_consts symbolic_zeros": "custom_jvp_call",
    "check_vma in_specs jaxpr mesh newly_manual_axes out_specs": "shard_map",
    "compiler_options_kvs ctx_mesh donated_invars in_layouts in_shardings inline jaxpr keep_unused "
    "name out_layouts out_shardings": "jit",
    "concrete_mesh dst_sharding reduction_order": "reshard",
    "context_mesh layout sharding unconstrained_dims": "sharding_constraint",
    "differentiated jaxpr policy prevent_cse": "remat2",
    "dimension": "concatenate",
    "dimension dtype shape sharding": "iota",
    "dimension is_stable num_keys": "sort",
    "dimension_numbers fill_value indices_are_sorted mode out_sharding slice_sizes "
    "unique_indices": "gather",
    "dimension_numbers out_sharding precision preferred_element_type": "dot_general",
    "dimensions": "rev squeeze",
    "dimensions new_sizes sharding": "reshape",
    "exponent_bits mantissa_bits": "reduce_precision",
    "ft_in ft_out jaxpr length num_carry num_consts reverse unroll": "scan",
    "input_dtype": "conj",
    "limit_indices start_indices strides": "slice",
    "name": "name",
    "new_dtype sharding weak_type": "convert_element_type",
    "out_dtype": "mul",
    "padding_config": "pad",
    "permutation": "transpose",
    "reps": "tile",
    "rounding_method": "round",
    "slice_sizes": "dynamic_slice",
    "y": "integer_pow",
}
_KNOWN = {
    primitive: frozenset(parameters.split())
    for parameters, primitives in _PRIMITIVES_BY_PARAMETERS.items()
    for primitive in primitives.split()
}


def is_understood(eqn: Any) -> bool:
    name = eqn.primitive.name
    return name.startswith("tfops_") or eqn.params.keys() <= _KNOWN.get(name, frozenset())
