"""The Hub models that the scripts use, and the settings that several scripts must share."""

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
E5 = "intfloat/e5-small-v2"
MODERNBERT = "answerdotai/ModernBERT-base"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"

# Changes to the `iram` recipe. The second makes the starter, and its row in the results.
IRAM_ON_PHRASES = {"epochs": 2, "evaluations": 4}
DISTILLED_IRAM = {**IRAM_ON_PHRASES, "teacher_temperature": 3, "teacher_weight": 0.4}
