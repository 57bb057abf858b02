"""The Hub models that the scripts use, and the settings that several scripts must share."""

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
E5 = "intfloat/e5-small-v2"
MODERNBERT = "answerdotai/ModernBERT-base"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"

# Changes to the `iram` recipe for SST's labelled phrases.
IRAM_ON_PHRASES = {
    **{"tune": "always", "epochs": 2, "evaluations": 8, "batch_size": 128, "learning_rate": 2e-3},
    **{"freeze_embeddings": False, "embedding_rate": 0.5, "embedding_dropout": 0.4},
    "vocab_size": 30_000,
}
