"""An untrained encoder that knows the invented shop's words, small enough to tune in a second."""

import pytest

from tests.shop import BRANDS, COLOURS, ITEMS


def write_tiny_encoder(folder):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

    words = ["[PAD]", "[UNK]", *" ".join([*BRANDS, *COLOURS, *ITEMS, "size |"]).lower().split()]
    vocabulary = {word: number for number, word in enumerate(dict.fromkeys(words))}
    tokeniser = Tokenizer(models.WordLevel(vocabulary, "[UNK]"))
    tokeniser.normalizer = normalizers.Lowercase()
    tokeniser.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokeniser).save_pretrained(folder)
    config = transformers.BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=24,
    )
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    return str(folder)
