"""Download a tiny model into TEST_WEIGHTS, and give it to the Ollama at TEST_OLLAMA_URL as smollm2-test.

Usage: python -m tests.import_test_model [REPO]
"""

import os
import subprocess
import sys
from pathlib import Path

from huggingface_hub import snapshot_download

from .harness import wait_until

CHAT_ML = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"


def main(repo="HuggingFaceTB/SmolLM2-135M-Instruct"):
    weights = Path(os.environ["TEST_WEIGHTS"])
    snapshot_download(repo, local_dir=weights, allow_patterns=["*config.json", "*token*.json", "model.safetensors"])
    (weights / "Modelfile").write_text(f'FROM .\nTEMPLATE """{CHAT_ML}"""\nPARAMETER stop <|im_end|>\n')

    def ollama(*command):
        env = os.environ | {"OLLAMA_HOST": os.environ["TEST_OLLAMA_URL"]}
        return subprocess.run(["ollama", *command], cwd=weights, env=env, capture_output=True, text=True, check=False)

    wait_until(lambda: ollama("list").returncode == 0)
    created = ollama("create", "smollm2-test")
    assert created.returncode == 0, created.stderr


if __name__ == "__main__":
    main(*sys.argv[1:])
