"""Differentiates through a tile that is sharded over two processes, under `jax.distributed`.

Run with no arguments, it starts both processes on this machine. On a cluster, each machine would
call `work` with the coordinator's address and its own number.
"""

import multiprocessing
import socket
import sys

import jax
import jax.numpy as jnp
import numpy as np

import tfops

PROCESSES, BATCH = 2, 64


def loss(token: jax.Array, batch: jax.Array, device: jax.sharding.Sharding | None) -> jax.Array:
    return jnp.sum(jnp.sin(tfops.tile(token, [BATCH, 1], device=device) * batch))


def work(coordinator: str, process: int) -> None:
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", 2)
    jax.distributed.initialize(
        coordinator, PROCESSES, process, coordinator_bind_address=coordinator
    )
    rng = np.random.default_rng(0)
    token, batch = (rng.standard_normal((rows, 16), np.float32) for rows in (1, BATCH))
    gradient = jax.jit(jax.grad(loss), static_argnums=2)

    mesh = jax.make_mesh((jax.device_count(),), ("batch",))
    by_batch = jax.NamedSharding(mesh, jax.P("batch"))
    with jax.set_mesh(mesh):
        shared = gradient(token, jax.device_put(batch, by_batch), by_batch)

    np.testing.assert_allclose(shared, gradient(token, batch, None), rtol=1e-5, atol=1e-5)
    print(f"Process {process}: on {mesh.size} devices, it matches the one-process gradient.")


def main() -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        coordinator = f"127.0.0.1:{probe.getsockname()[1]}"
    spawn = multiprocessing.get_context("spawn")
    workers = [spawn.Process(target=work, args=(coordinator, i)) for i in range(PROCESSES)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    sys.exit(any(worker.exitcode for worker in workers))


if __name__ == "__main__":
    main()
