"""Other people's figures, as shares."""

# Macro-F1 of the base model in the runs that Jain and Wallace (2019) stored.
JAIN_WALLACE = {
    "sst-binary": 0.806,
    "imdb-short": 0.898,
    "20ng-binary": 0.921,
    "ag_news-binary": 0.958,
}

# The rest are from Tutek (2022). Section 3.5, as averages over data sets and models:
F1_DROP, BRIER_INCREASE = 0.14, 0.07

# Attention on positive, negative and other words. A row sums to about 32, the batch size.
TABLE_3_4 = {
    "sst-binary": {
        "base": (3.970, 3.980, 23.944),
        "concat": (4.699, 6.109, 21.086),
        "l1": (6.036, 6.231, 19.627),
        "l2": (5.794, 6.217, 19.883),
        "elastic": (5.825, 6.391, 19.679),
        "mlm": (5.920, 4.383, 21.591),
    },
    "imdb-short": {
        "base": (4.391, 4.032, 23.517),
        "l2": (7.094, 7.629, 17.096),
        "mlm": (7.281, 7.386, 17.237),
    },
}

TABLE_4_3 = {
    "kuma": {"uniform": 0.273, "ksvd": 0.329},
    "gumbel": {"uniform": 0.281, "ksvd": 0.377},
    "mh-gumbel": {"uniform": 0.356, "ksvd": 0.470},
    "vqvae": {"uniform": 0.422, "ksvd": 0.467},
}
TABLE_4_4 = {
    "static": (0.8034, 0.8624),
    "kuma": (0.5, 0.5312),
    "gumbel": (0.5521, 0.5736),
    "mh-gumbel": (0.7731, 0.8015),
    "vqvae": (0.8135, 0.845),
}

TABLE_5_2 = {"full": 0.901, "sst5": 0.537, "imdb": 0.912}
TABLE_5_3 = {"full": 0.901, "ngrams": 0.893, "query": 0.898, "tuning": 0.893, "vanilla": 0.887}
