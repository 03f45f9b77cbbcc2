"""Where the names in TensorFlow's and Keras 2's private modules are found in `tfops.tf`."""

ROOTS = {"python", "compiler", "core", "keras.src"}

# For each list of namespaces below `tf`, the modules whose names they have. The first that has a
# name wins. A private function usually has TensorFlow 1's signature, and "_v2" marks the other.
_HOMES = {
    "compat.v1": """python.ops.array_ops python.ops.array_ops_stack python.ops.gen_array_ops
        python.ops.clip_ops python.ops.cond python.ops.control_flow_ops python.ops.while_loop
        python.ops.control_flow_assert python.ops.control_flow_case python.ops.custom_gradient
        python.ops.functional_ops python.ops.map_fn python.ops.manip_ops python.ops.sort_ops
        python.ops.state_ops python.ops.tensor_array_ops python.ops.variable_scope
        python.ops.template python.ops.gradients python.ops.gradients_impl python.ops.init_ops
        python.framework.ops python.framework.tensor_shape
        python.framework.tensor_util python.framework.indexed_slices python.eager.context
        python.framework.sparse_tensor python.ops.ragged.ragged_tensor""",
    ".": """python.framework.tensor python.framework.tensor_spec python.framework.type_spec
        python.eager.def_function python.eager.backprop python.module.module python.ops.variables
        python.ops.parallel_for.control_flow_ops python.ops.unconnected_gradients
        python.framework.constant_op""",
    "compat.v1.math compat.v1": """python.ops.math_ops python.ops.gen_math_ops
        python.ops.special_math_ops""",
    "compat.v1.nn": """python.ops.nn python.ops.nn_ops python.ops.nn_impl python.ops.gen_nn_ops
        python.ops.embedding_ops""",
    "compat.v1 compat.v1.linalg": "python.ops.linalg_ops",
    "compat.v1 compat.v1.random": "python.ops.random_ops python.framework.random_seed",
    "compat.v1.debugging": "python.ops.check_ops",
    "compat.v1.image": "python.ops.image_ops python.ops.image_ops_impl",
    "compat.v1.logging": "python.platform.tf_logging",
    "bitwise": "python.ops.bitwise_ops",
    "dtypes": "python.framework.dtypes",
    "errors": "python.framework.errors python.framework.errors_impl",
    "nest": "python.util.nest",
    "compat": "python.util.compat",
    "test": "python.platform.test python.platform.googletest",
    "keras": "python.keras",
    "keras.initializers": "python.ops.init_ops_v2 keras.src.initializers.initializers",
    "keras.layers": """keras.src.engine.base_layer keras.src.engine.input_spec
        keras.src.layers.core keras.src.layers.convolutional keras.src.layers.normalization
        keras.src.layers.recurrent keras.src.layers.merge keras.src.layers.pooling""",
    "keras.layers keras": "keras.src.engine.input_layer",
    "keras.models": "keras.src.engine.training keras.src.engine.sequential",
    "keras.utils": "keras.src.engine.data_adapter keras.src.utils.generic_utils",
}
HOMES = {
    module: [home.strip(".") for home in homes.split()]
    for homes, modules in _HOMES.items()
    for module in modules.split()
}
HOMES["keras.src"] = HOMES.pop("python.keras")

# The names that have TensorFlow 2's meaning there all the same.
AS_IN_V2 = {"constant", "ResizeMethod"}

# What has another public name.
RENAMED = {
    "enable_v2_behavior": "compat.v1.enable_v2_behavior",  # It is in `compat.v2` too.
    "python.tf2.enabled": "compat.v1.control_flow_v2_enabled",
    "python.ops.init_ops.Constant": "compat.v1.constant_initializer",
    "python.ops.init_ops.GlorotNormal": "compat.v1.glorot_normal_initializer",
    "python.ops.init_ops.GlorotUniform": "compat.v1.glorot_uniform_initializer",
    "python.ops.init_ops.Ones": "compat.v1.ones_initializer",
    "python.ops.init_ops.RandomNormal": "compat.v1.random_normal_initializer",
    "python.ops.init_ops.RandomUniform": "compat.v1.random_uniform_initializer",
    "python.ops.init_ops.TruncatedNormal": "compat.v1.truncated_normal_initializer",
    "python.ops.init_ops.VarianceScaling": "compat.v1.variance_scaling_initializer",
    "python.ops.init_ops.Zeros": "compat.v1.zeros_initializer",
}

# The modules of ours that hold what has no public name.
_EXTRAS = {
    "combinations": """python.distribute.combinations python.distribute.strategy_combinations
        python.framework.combinations python.framework.test_util""",
    "composites": """python.framework.composite_tensor python.framework.ops python.framework.tensor
        python.framework.tensor_shape python.framework.tensor_spec python.framework.type_spec
        python.framework.type_spec_registry python.ops.linalg.linear_operator __internal__
        keras.__internal__.utils""",
    "decorating": "python.util.deprecation python.util.tf_decorator python.util.tf_inspect",
    "gauges": "python.eager.monitoring",
    "shallow_nests": "python.util.nest",
    "tracking": "python.trackable.base",
    "xla_ops": "compiler.tf2xla.python.xla",
}
EXTRAS = {
    module: f"tfops._tf.aliasing.unpublished.{ours}"
    for ours, modules in _EXTRAS.items()
    for module in modules.split()
}

PACKAGES = {
    path.rsplit(".", depth)[0]
    for path in [*HOMES, *EXTRAS, "python.tf2"]
    for depth in range(path.count(".") + 1)
} - {"keras"}
