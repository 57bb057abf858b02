"""Acute against chronic anemia, from the user's own copy of MIMIC-III (Johnson et al. 2016)."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ...core.errors import InputError
from ...files.grids import Row
from ...files.tables import read_table
from ...tasks.examples import Example
from ..downloads import DATA_VARIABLE
from .splits import Splits, stratified_split, with_validation

# ICD-9 285.1 and 285.2x. MIMIC-III writes codes without the dot.
_KINDS = {"2851": "acute", "2852": "chronic"}


def anemia() -> Splits:
    """One text per admission that has exactly one of the two diagnoses: its discharge summaries."""
    kinds = defaultdict(set)
    for row in _rows("DIAGNOSES_ICD", "HADM_ID", "ICD9_CODE"):
        if kind := _KINDS.get((row["ICD9_CODE"] or "")[:4]):
            kinds[row["HADM_ID"]].add(kind)
    summaries = defaultdict(list)
    for row in _rows("NOTEEVENTS", "HADM_ID", "CATEGORY", "ISERROR", "TEXT"):
        is_summary = row["CATEGORY"].strip() == "Discharge summary" and row["ISERROR"] != "1"
        if is_summary and len(kinds.get(row["HADM_ID"], ())) == 1:
            summaries[row["HADM_ID"]].append(row["TEXT"])
    examples = [
        Example("\n".join(texts), kinds[admission].pop()) for admission, texts in summaries.items()
    ]
    if not examples:
        raise InputError(
            "These MIMIC-III files have no discharge summary with ICD-9 285.1 or 285.2x."
        )
    train, test = stratified_split(examples, 0.2, seed=0)
    return with_validation(list(_KINDS.values()), {"train": train, "test": test}, 0.15)


def _rows(name: str, *needed: str) -> Iterator[Row]:
    root = os.environ.get(DATA_VARIABLE)
    paths = sorted(Path(root, "mimic").glob(f"{name}.csv*")) if root else []
    if not paths:
        raise InputError(
            f"anemia is built from MIMIC-III, which cannot be downloaded without credentials. Put "
            f"NOTEEVENTS.csv and DIAGNOSES_ICD.csv (gzipped or not) in ${DATA_VARIABLE}/mimic."
        )
    table = read_table(paths[0])
    columns = {column.upper(): column for column in table.columns}
    if missing := [column for column in needed if column not in columns]:
        raise InputError(f"{paths[0]} has no column {missing[0]}, so it is not MIMIC-III's {name}.")
    return ({key: row[columns[key]] for key in needed} for row in table.rows)
