"""Small annotated forms, and networks small enough to learn them in seconds."""

import json
from random import Random

import torch
from PIL import Image, ImageDraw
from tokenizers import ByteLevelBPETokenizer
from transformers import (
    AutoModel,
    BertTokenizer,
    LayoutLMConfig,
    LayoutLMv3Config,
    LayoutLMv3Tokenizer,
)

from tests.reading.printing import font

QUESTIONS = ["Name:", "Town:", "Trade:", "Home port:", "Last ship:"]
WORDS = ["Marble", "Harbour", "Cooper", "Walnut", "Meadow", "Falcon", "Timber", "Garden"]
TITLE = "Please write clearly"
SIZE = 900, 700
SMALL = {"hidden_size": 48, "num_hidden_layers": 1, "num_attention_heads": 2}
SMALL |= {"intermediate_size": 64, "initializer_range": 0.1}


def form(seed):
    """The page's image, and its annotation as FUNSD has them."""
    chance, image, entities = Random(seed), Image.new("L", SIZE, 255), []
    draw, face = ImageDraw.Draw(image), font("DejaVuSans", 26)

    def put(label, text, x, y):
        words = []
        for word in text.split():
            draw.text((x, y), word, 0, face)
            right = x + round(face.getlength(word))
            words.append({"text": word, "box": [x, y, right, y + 30]})
            x = right + 9
        entities.append({"label": label, "text": text, "words": words})

    put("other", TITLE, 300, 40)
    for row, question in enumerate(chance.sample(QUESTIONS, 4)):
        y = 140 + 110 * row + chance.randint(0, 40)
        put("question", question, chance.randint(60, 110), y)
        put("answer", " ".join(chance.sample(WORDS, chance.randint(1, 3))), 380, y)
    return image, {"form": entities}


def write_forms(folder, seeds):
    for name in ("images", "annotations"):
        (folder / name).mkdir(parents=True)
    for seed in seeds:
        image, annotation = form(seed)
        image.save(folder / "images" / f"{seed}.png")
        (folder / "annotations" / f"{seed}.json").write_text(json.dumps(annotation))


def word_pieces():
    words = " ".join([*QUESTIONS, *WORDS, TITLE]).lower().replace(":", " :").split()
    tokens = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##s", *words])
    return BertTokenizer(vocab={token: index for index, token in enumerate(tokens)})


def small_layoutlm(folder, kind=AutoModel, **changes):
    tokenizer = word_pieces()
    config = LayoutLMConfig(vocab_size=len(tokenizer), **SMALL, **changes)
    return _saved(folder, kind, config, tokenizer)


def small_layoutlmv3(folder, kind=AutoModel, **changes):
    pieces = ByteLevelBPETokenizer(add_prefix_space=True)
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    pieces.train_from_iterator([*QUESTIONS, *WORDS, TITLE], 400, 1, False, special)
    model = json.loads(pieces.to_str())["model"]
    tokenizer = LayoutLMv3Tokenizer(vocab=model["vocab"], merges=list(map(tuple, model["merges"])))
    sizes = {
        "coordinate_size": 8,
        "shape_size": 8,
        "input_size": 32,
        "max_position_embeddings": 514,
    }
    config = LayoutLMv3Config(vocab_size=len(tokenizer), **SMALL, **sizes, **changes)
    return _saved(folder, kind, config, tokenizer)


def _saved(folder, kind, config, tokenizer):
    torch.manual_seed(0)
    model = kind.from_config(config)
    for name, weight in model.named_parameters():
        if "rel_pos" in name:  # As large as trained ones, so that a wrong bucket shows.
            torch.nn.init.normal_(weight, std=5)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
