"""Continues two prompts by beam search with a pretrained GPT-2, and writes the tokens as JSON."""

import json
import sys
from pathlib import Path

from scripts.real_models import sides

MODEL = "distilbert/distilgpt2"
# Their lengths differ, so that one is padded.
PROMPTS = ["The best way to learn a new language is", "In 1969, astronauts"]


def main(results: Path) -> None:
    from transformers import AutoTokenizer, TFGPT2LMHeadModel

    tokenizer = AutoTokenizer.from_pretrained(MODEL, padding_side="left")
    tokenizer.pad_token = tokenizer.eos_token
    model = TFGPT2LMHeadModel.from_pretrained(MODEL)
    prompts = tokenizer(PROMPTS, padding=True, return_tensors="tf")
    tokens = model.generate(
        **prompts, num_beams=4, max_new_tokens=12, pad_token_id=tokenizer.eos_token_id
    )
    rows = tokens.numpy().tolist()
    texts = tokenizer.batch_decode(rows, skip_special_tokens=True)
    sides.confirm()
    results.write_text(json.dumps({"tokens": rows, "texts": texts}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
