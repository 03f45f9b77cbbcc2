"""Computes one model's outputs, gradients and new state, with whatever `tensorflow` is."""

import argparse
import functools
import importlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from scripts.real_models import packages, sides
from scripts.real_models.case import Case, floats


def _variables(model: Any) -> dict[str, list[Any]]:
    if hasattr(type(model), "metrics"):
        # Keras 3 counts seeds among the variables, and Keras 2 counts metrics among the weights.
        tallies = {id(x) for metric in model.metrics for x in metric.variables}
        state = [x for x in model.non_trainable_weights if id(x) not in tallies]
    else:
        state = list(model.non_trainable_variables)
    return {"trainable": list(model.trainable_variables), "state": state}


def _ordered(variables: list[Any], names: list[str]) -> list[Any]:
    """Pairs them with TensorFlow's by name if the names are the same, and else by position."""
    named = {x.name: x for x in variables}
    if len(named) == len(variables) and sorted(named) == sorted(names):
        return [named[name] for name in names]
    return variables


def _numbered(groups: dict[str, list[Any]]) -> dict[str, Any]:
    return {f"{kind} {i}": x for kind, group in groups.items() for i, x in enumerate(group)}


def _perturbed(variables: dict[str, Any]) -> dict[str, np.ndarray]:
    """Initial zeros and ones would hide faults. State only grows, as variances must be positive."""
    weights = {}
    for seed, (key, variable) in enumerate(variables.items()):
        value = np.asarray(variable.numpy())
        if value.dtype.kind == "f":
            noise = 0.05 * floats(*value.shape, seed=seed)
            value = value + (abs(noise) if key.startswith("state") else noise)
        weights[key] = value
    return weights


def _assign(variables: dict[str, Any], weights: dict[str, np.ndarray], nudge: float) -> None:
    if odd := sorted(variables.keys() ^ weights.keys()):
        raise ValueError(f"{len(variables)} variables for TensorFlow's {len(weights)}: {odd[:3]}")
    for key, variable in variables.items():
        value, shape = weights[key], tuple(variable.shape)
        if shape != value.shape:
            raise ValueError(f"{key}, {variable.name}, is {shape} for TensorFlow's {value.shape}")
        if nudge and value.dtype.kind == "f":
            value = value * (1 + nudge * floats(*shape))
        variable.assign(value)


def _step(tf: Any, case: Case, trainable: list[Any], *inputs: Any) -> dict[str, list[Any]]:
    with tf.GradientTape() as tape:
        outputs = tf.nest.flatten(case.forward(*inputs))
        loss = sum(tf.reduce_sum(x * floats(*x.shape, seed=i + 99)) for i, x in enumerate(outputs))
    gradients = tape.gradient(loss, trainable)
    dense = [None if x is None else tf.convert_to_tensor(x) for x in gradients]
    return {"output": outputs, "gradient": dense}


def main(
    module: str, name: str, reference: Path, results: Path, record: bool, nudge: float
) -> None:
    import tensorflow as tf

    if record:
        tf.keras.utils.set_random_seed(0)
    case = getattr(importlib.import_module(module), name)()
    inputs = [tf.constant(x) for x in case.inputs]
    case.forward(*inputs)  # Most models make their variables at the first call.
    groups = _variables(case.model)
    if record:
        np.savez(reference / "weights.npz", **_perturbed(_numbered(groups)))
        names = {kind: [x.name for x in group] for kind, group in groups.items()}
        (reference / "names.json").write_text(json.dumps(names))
    names = json.loads((reference / "names.json").read_text())
    groups = {kind: _ordered(group, names[kind]) for kind, group in groups.items()}
    variables, values = _numbered(groups), dict(np.load(reference / "weights.npz"))

    step = functools.partial(_step, tf, case, groups["trainable"])
    for mode in ["eager", "function"]:
        _assign(variables, values, nudge)
        call = step if mode == "eager" else tf.function(lambda *inputs: step(*inputs))
        found = _numbered(call(*inputs) | {"state": groups["state"]})
        arrays = {key: np.asarray(x.numpy()) for key, x in found.items() if x is not None}
        sides.confirm()
        np.savez(results / f"{mode}.npz", **arrays)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module")
    parser.add_argument("name")
    parser.add_argument("reference", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--record", action="store_true", help="write the weights first")
    parser.add_argument("--nudge", type=float, default=0.0)
    packages.neutralise()
    main(**vars(parser.parse_args()))
