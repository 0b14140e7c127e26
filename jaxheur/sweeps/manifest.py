"""What a folder's runs have in common, and whether a new sweep may join them."""

import dataclasses
import functools
import platform
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from jaxheur import __version__
from jaxheur.analysis.ranking import BASELINE
from jaxheur.analysis.results import About
from jaxheur.errors import InputError
from jaxheur.sweeps.batch import BaselineBatch, Cell
from jaxheur.sweeps.folds import Division, Fold
from jaxheur.sweeps.grid import Grid

Manifest = dict[str, Any]

_LIBRARIES = ("jax", "jaxlib", "numpy", "pandas", "scipy", "scikit-learn")
_version = functools.cache(version)


def describe(
    source: str,
    division: Division,
    folds: Sequence[Fold],
    grid: Grid,
    budget: dict[str, int | None],
    devices: str,
) -> Manifest:
    splitting = dataclasses.asdict(division.splitting)
    splitting |= {"split": splitting.pop("method"), "split_seed": splitting.pop("seed")}
    splitting |= {"test_size": splitting.pop("test"), "test_rows": division.test_rows}
    versions = {"jaxheur": __version__, "python": platform.python_version()}
    return {
        "source": source,
        "data": division.fingerprint(),
        "protocol": budget | splitting | {"clean": division.clean},
        "settings": grid.settings(),
        "citations": grid.citations(),
        "seeds": grid.seeds,
        "cells": [
            Cell(model.label, recipe.label, recipe.population, fold.row_limit, fold.number)
            for fold in folds
            for model, recipe in grid.pairs
        ],
        "baselines": [
            BaselineBatch.of(*baseline, fold).cell
            for fold in folds
            for baseline in grid.baselines.items()
        ],
        "split": division.describe(),
        "notes": division.notes,
        "cautions": division.dataset.cautions,
        "skipped": grid.skipped,
        "machines": [{"devices": devices} | versions | {lib: _version(lib) for lib in _LIBRARIES}],
    }


def continued(old: Manifest | None, new: Manifest, place: object) -> Manifest:
    """The manifest for adding `new` to a folder. Runs that cannot be compared are refused."""
    if old is None:
        return new
    changes = [
        f"{name} " + ("differs" if name in old["data"] else "is new")
        for name, digest in new["data"].items()
        if old["data"].get(name) != digest
    ]
    changes += [f"{name} is gone" for name in old["data"] if name not in new["data"]]
    if not changes and list(old["data"]) != list(new["data"]):
        changes.append("the columns are in another order")
    changes = [f"the data changed ({', '.join(changes[:5])})"] if changes else []
    for section in ("protocol", "settings"):
        changes += [
            f"{name} was {old[section][name]!r} and is now {value!r}"
            for name, value in new[section].items()
            if old[section].get(name, value) != value
        ]
    if changes:
        raise InputError(
            f"{place} holds a different sweep: {'; '.join(changes)}. Go back to what it had, "
            "or use another folder."
        )
    machines = old["machines"] + [m for m in new["machines"] if m not in old["machines"]]
    merged = {section: old[section] | new[section] for section in ("settings", "citations")}
    return new | merged | {"machines": machines}


def about(manifest: Manifest, runs: Sequence[dict[str, Any]]) -> About:
    """The manifest in words, with what is still missing."""
    stored = {run["run"] for run in runs}
    cells = [Cell(*cell) for cell in (*manifest["cells"], *manifest["baselines"])]
    folds = {cell.fold for cell in cells}
    # A contender from an earlier command is compared too, so it owes the same folds and seeds.
    cells += [Cell._make(run[field] for field in Cell._fields) for run in runs]
    cells = list(dict.fromkeys(cell._replace(fold=fold) for cell in cells for fold in folds))
    planned = [
        (cell, seed)
        for cell in cells
        for seed in ([0] if cell.optimizer == BASELINE else manifest["seeds"])
    ]
    missing = [cell for cell, seed in planned if cell.name(seed) not in stored]
    protocol, machines = manifest["protocol"], manifest["machines"]
    if protocol["iterations"] is None:
        budget = f"Each search had a budget of {protocol['evaluations']:,} evaluations."
    else:
        budget = f"Each search ran {protocol['iterations']:,} iterations, whatever they cost."
    used = {key: " and ".join(dict.fromkeys(m[key] for m in machines)) for key in machines[0]}
    return About(
        source=manifest["source"],
        split=manifest["split"],
        split_method="file" if protocol["test_rows"] else protocol["split"],
        budget=budget,
        notes=tuple(manifest["notes"]),
        cautions=tuple(manifest["cautions"]),
        skipped=tuple(manifest["skipped"]),
        planned_runs=len(stored) + len(missing),
        missing=tuple(dict.fromkeys(map(_contender, missing))),
        devices=used.pop("devices"),
        versions=used,
        settings=manifest["settings"],
        citations=manifest["citations"],
    )


def _contender(cell: Cell) -> str:
    return f"{cell.model} / {cell.optimizer}" + (f" ({cell.population})" if cell.population else "")
