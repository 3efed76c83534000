"""Answers a prompt with a language model. docs/language-models.md says how to get one."""

import argparse
import itertools
import sys
import time
from pathlib import Path

import numpy as np
import transformers

import triga
from decoder import Decoder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="an ONNX file or a package, in a folder with its tokenizer")
    parser.add_argument("prompt")
    parser.add_argument("--tokens", type=int, default=200, help="the most to generate")
    parser.add_argument("--threads", type=int, default=0)
    arguments = parser.parse_args()

    decoder = Decoder(triga.Session(arguments.model, devices=["cpu"], threads=arguments.threads))
    tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.model.parent)
    text = arguments.prompt
    if tokenizer.chat_template:
        messages = [{"role": "user", "content": text}]
        text = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
    prompt = tokenizer.encode(text)
    if not prompt:
        parser.error("the prompt is empty")

    streamer = transformers.TextStreamer(tokenizer, skip_special_tokens=True)
    times = []
    for token in itertools.islice(decoder.continue_greedily(prompt), arguments.tokens):
        times.append(time.perf_counter())
        streamer.put(np.array([token]))
        if token == tokenizer.eos_token_id:
            break
    streamer.end()
    if len(times) > 1:
        print(f"{(len(times) - 1) / (times[-1] - times[0]):.0f} tokens a second", file=sys.stderr)


if __name__ == "__main__":
    main()
