"""Networks and tokenizers of `transformers`, by name or folder. No code that they bring is run."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from safetensors import SafetensorError
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoTokenizer, PreTrainedConfig
from transformers.utils import logging

from intake.errors import IntakeError

LOAD_ERRORS = OSError, ValueError, RuntimeError, EOFError, ImportError, SafetensorError

logging.set_verbosity_error()
logging.disable_progress_bar()


@contextmanager
def loading(name: object) -> Iterator[None]:
    try:
        yield
    except pickle.UnpicklingError:
        raise IntakeError(
            f"{name} holds more than tensors, and pickled objects are never loaded. "
            "Save the model's state_dict(), or use safetensors."
        ) from None
    except LOAD_ERRORS as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise IntakeError(f"{name} can't be loaded: {cause}") from None


def configuration(name: str, layers: int | None = None) -> PreTrainedConfig:
    """`layers` keeps only so many, from the bottom."""
    with loading(name):
        config: PreTrainedConfig = AutoConfig.from_pretrained(name, trust_remote_code=False)
    config.attention_probs_dropout_prob = 0.0  # It would rule out the fused attention kernel.
    if layers:
        if layers > config.num_hidden_layers:
            raise IntakeError(f"--layers: {name} has only {config.num_hidden_layers}.")
        config.num_hidden_layers = layers
        if kinds := getattr(config, "layer_types", None):
            config.layer_types = kinds[:layers]
    return config


def starting_model(kind: Any, name: str, config: PreTrainedConfig, **options: bool) -> Any:
    """Only a head may be new: transformers would fill in any other weight at random, too."""
    with loading(name):
        model, notes = kind.from_pretrained(
            name, config=config, dtype=torch.float32, output_loading_info=True, **options
        )
    new = {*notes["missing_keys"], *(key for key, *_ in notes["mismatched_keys"])}
    if lacking := [key for key in new if "classifier." not in key and "pooler." not in key]:
        raise IntakeError(f"{name} lacks {len(lacking)} of its weights, such as {min(lacking)}.")
    return model


def shape_of(config: PreTrainedConfig) -> dict[str, Any]:
    """What `AutoConfig.for_model` builds it again from."""
    return config.to_diff_dict() | {"dtype": "float32"}


def tokenizer_of(name: str, config: PreTrainedConfig) -> tuple[Tokenizer, dict[str, int]]:
    """With the ids that start and end a sequence and that stand for an unknown word."""
    with loading(name):
        found = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    # For a folder without one, transformers makes up a tokenizer that knows no word.
    if not hasattr(found, "backend_tokenizer") or len(found) <= len(found.all_special_ids):
        raise IntakeError(f"{name} has no tokenizer that can be saved as tokenizer.json.")
    tokenizer: Tokenizer = found.backend_tokenizer
    if tokenizer.get_vocab_size() > config.vocab_size:
        raise IntakeError(f"{name} has a tokenizer with more tokens than its network knows.")
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if hasattr(tokenizer.pre_tokenizer, "add_prefix_space"):  # Words are encoded one by one.
        tokenizer.pre_tokenizer.add_prefix_space = True
    ids = found.cls_token_id, found.sep_token_id, found.unk_token_id
    return tokenizer, {
        role: id_ or 0 for role, id_ in zip(("start_id", "end_id", "unknown_id"), ids, strict=True)
    }


def checked_length(tokens: int | None, config: PreTrainedConfig, name: object) -> int:
    """Without `tokens`, the most that the network takes."""
    longest: int = getattr(config, "max_position_embeddings", 512)
    if config.pad_token_id == 1:  # RoBERTa and its kin count from past it: 514 positions for 512.
        longest -= 2
    if tokens and tokens > longest:
        raise IntakeError(f"--tokens: {name} takes {longest} at most.")
    return tokens or longest
