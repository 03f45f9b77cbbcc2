"""The examples, the notebooks and the built package, run as a user would run them."""

import json
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import jax
import numpy as np
import pytest

import tfops
from counting import saving
from support import ROOT, run_python

pytestmark = pytest.mark.heavy


@pytest.mark.parametrize("name", ["train_vit", "flax_attention", "equinox_points"])
def test_model_learns(name):
    output = run_python(f"examples/{name}.py").stdout
    assert float(re.search(r"Accuracy .*: ([\d.]+)%", output)[1]) >= 95


def test_gpt2_matches_transformers(tmp_path):
    from examples import gpt2

    name = "distilbert/distilgpt2"
    config, weights, tokenizer = gpt2.load(name)
    prompt = np.int32(tokenizer.encode("The best way to learn a language is").ids)
    # In a process of its own, since PyTorch and TensorFlow do not always load side by side.
    reference = f"""
import sys, numpy, torch, transformers
model = transformers.GPT2LMHeadModel.from_pretrained("{name}")
prompt = torch.tensor([{prompt.tolist()}])
beams = model.generate(prompt, num_beams=3, num_return_sequences=3, max_new_tokens=8)
numpy.savez(sys.argv[1], logits=model(prompt).logits.detach(), beams=beams)
"""
    run_python("-c", reference, tmp_path / "expected")
    with np.load(tmp_path / "expected.npz") as expected:
        cache = gpt2.empty_cache(config, 1, len(prompt))
        logits, _ = gpt2.forward(config, weights, prompt[None], cache, 0)
        np.testing.assert_allclose(logits, expected["logits"], rtol=0, atol=1e-3)
        for search in (gpt2.beam_search, tfops.untile(gpt2.beam_search)):
            beams, _ = search(config, weights, prompt, 3, 8)
            np.testing.assert_array_equal(beams, expected["beams"][:, len(prompt) :])


@pytest.fixture
def checkpoint(tmp_path):
    """A folder of links to distilgpt2's files, and a function that replaces one of them."""
    from huggingface_hub import snapshot_download

    import checkpoints

    source = Path(snapshot_download("distilbert/distilgpt2", allow_patterns=checkpoints.FILES))
    for name in checkpoints.FILES:
        (tmp_path / name).symlink_to((source / name).resolve())

    def replace(name, change):
        content = change((tmp_path / name).read_bytes())
        (tmp_path / name).unlink()
        (tmp_path / name).write_bytes(content)
        return tmp_path

    return replace


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_gpt2_reads_a_16_bit_checkpoint(checkpoint, dtype):
    from safetensors.numpy import load, save

    def narrow(content):
        return save({key: x.astype(dtype) for key, x in load(content).items()})

    folder = checkpoint("model.safetensors", narrow)
    arguments = ["The United States of", "--model", folder, "--beams=1", "--steps=1"]
    assert "of America" in run_python("examples/gpt2.py", *arguments).stdout


def with_settings(**changes):
    return lambda content: json.dumps(json.loads(content) | changes).encode()


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        (
            "model.safetensors",
            lambda content: content[: 10**6],
            "model.safetensors is .* cut short",
        ),
        ("tokenizer.json", lambda content: content[:99], "tokenizer.json is .* cut short"),
        ("config.json", lambda content: content[:99], "config.json is .* cut short"),
        ("config.json", with_settings(model_type="bert"), "model_type='bert', but"),
        ("config.json", with_settings(activation_function="relu"), "needs 'gelu_new'"),
        ("config.json", with_settings(n_head=None), "n_head=None"),
        ("config.json", with_settings(n_head=7), "does not describe"),
        ("config.json", with_settings(n_layer=7), "has no 'h.6"),
        ("config.json", with_settings(n_layer=5), "has more layers"),
    ],
)
def test_gpt2_explains_a_bad_checkpoint(checkpoint, monkeypatch, capsys, name, change, message):
    from examples import gpt2

    monkeypatch.setattr(sys, "argv", ["gpt2.py", "--model", str(checkpoint(name, change))])
    with pytest.raises(SystemExit):
        gpt2.main()
    assert re.search(message, capsys.readouterr().err)


def test_t5_matches_transformers_with_its_tile_removed(tmp_path):
    from examples import t5

    name = "google-t5/t5-small"
    config, weights, tokenizer = t5.load(name)
    prompt = np.int32(tokenizer.encode(t5.ARTICLE).ids)
    reference = f"""
import sys, numpy, torch, transformers
model = transformers.T5ForConditionalGeneration.from_pretrained("{name}")
prompt = torch.tensor([{prompt.tolist()}])
beams = model.generate(prompt, num_beams=4, num_return_sequences=4, max_new_tokens=12)
numpy.save(sys.argv[1], beams[:, 1:])
"""
    run_python("-c", reference, tmp_path / "expected")
    answer = partial(t5.generate, config, 4, 12)
    for function in (answer, tfops.untile(answer)):
        beams, _ = jax.jit(function)(weights, prompt)
        np.testing.assert_array_equal(beams, np.load(tmp_path / "expected.npy"))
    explanation = str(tfops.explain(tfops.untile(answer), weights, prompt))
    assert f"to float32[4, {len(prompt)}, 512]: removed" in explanation


@pytest.mark.parametrize("args", [["--small"], []], ids=["small", "distilgpt2"])
def test_grpo_keeps_its_loss_and_its_gradients(args):
    output = run_python("examples/grpo.py", *args).stdout
    expected, found = map(float, re.search(r"is (\S+) as written, and (\S+)", output).groups())
    assert found == pytest.approx(expected, abs=1e-4)
    assert float(re.search(r"differ by (\S+)", output)[1]) < 1e-4


def test_grpo_has_the_logits_of_gpt2_and_shares_its_prompt():
    from examples import gpt2, grpo

    layers, heads, weights, group = grpo.pretrained("distilbert/distilgpt2")
    config, tokens = gpt2.load("distilbert/distilgpt2")[0], group.prompt[None, :9]
    expected, _ = gpt2.forward(config, weights, tokens, gpt2.empty_cache(config, 1, 9), 0)
    np.testing.assert_allclose(grpo.gpt2(layers, heads, weights, tokens), expected, atol=2e-3)
    assert saving(partial(grpo.loss, layers, heads), weights, group) > 3.5


def test_demo_removes_the_codes_and_keeps_the_gradient():
    output = run_python("examples/complete_points.py").stdout
    assert "to float32[16384, 1024]: removed" in output
    assert float(re.search(r"differ by (\S+)", output)[1]) < 1e-3


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_notebook_is_saved_with_pictures_and_runs(path, tmp_path):
    assert "image/png" in path.read_text() or "<figure" in path.read_text()
    run_python("-m", "nbconvert", "--execute", "--to=notebook", f"--output-dir={tmp_path}", path)


def test_explain_names_a_cell_by_its_number():
    cell = "import tfops\nf = tfops.untile(lambda x: tfops.tile(x, [9]))\n"
    cell += "print(tfops.explain(f, tfops.ones([2])))"
    script = f"import IPython; IPython.InteractiveShell.instance().run_cell({cell!r}, True)"
    assert re.search(r"In\[1\]:2 +float32\[2\] to", run_python("-c", script).stdout)


def test_explain_works_in_an_ipython_that_cannot_name_cells():
    script = """
import IPython, tfops
del IPython.core.compilerop.CachingCompiler.format_code_name
IPython.InteractiveShell.instance()
print(tfops.explain(tfops.untile(lambda x: tfops.tile(x, [9])), tfops.ones([2])))
"""
    assert re.search(r"<string>:5 +float32\[2\] to", run_python("-c", script).stdout)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installs_and_runs_outside_the_checkout(source, tmp_path):
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run_python("-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        (requirement,) = tmp_path.glob("*.whl")
    run_python("-m", "pip", "install", "--no-deps", "--target", tmp_path / "site", requirement)
    script = "import tfops; print(tfops.__file__, tfops.tile([1], [2]))"
    output = subprocess.check_output(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env={"PYTHONPATH": tmp_path / "site"},
        text=True,
    )
    assert output == f"{tmp_path / 'site/tfops/__init__.py'} [1 1]\n"
    assert (tmp_path / "site/tfops/py.typed").exists()
    assert (tmp_path / "site/tfops/__init__.pyi").exists()
    assert (tmp_path / "site/bin/tfops").exists()
