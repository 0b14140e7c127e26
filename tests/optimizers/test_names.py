import dataclasses

import numpy as np
import pytest

import jaxheur as jh
from jaxheur.cli.optimizers import optimizers as list_optimizers
from jaxheur.optimizers import OPTIMIZERS, PSO, get


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_each_optimizer_is_public_and_documents_its_settings(name):
    optimizer = get(name)
    kind = type(optimizer)
    assert optimizer.label == name
    assert getattr(jh.optimizers, kind.__name__) is kind
    assert optimizer.citation or name == "random"
    for field in dataclasses.fields(optimizer)[1:]:
        assert f" {field.name}: " in kind.__doc__


@pytest.mark.parametrize(
    "label", ["pso:c1=1.5", "de:strategy=current-to-pbest:scale=0.7", "goa:c_min=1e-05"]
)
def test_a_label_names_its_optimizer(label):
    assert get(label).label == label


def test_equal_settings_are_one_optimizer_however_they_are_written():
    written = get(" PSO : c1 = 2 ", population=np.int64(50))
    assert written == get(PSO(c1=2.0), population=50)
    assert written.label == "pso:c1=2.0"


@pytest.mark.parametrize(
    ("optimizer", "settings", "message"),
    [
        ("psoo", {}, "Did you mean 'pso'"),
        (PSO, {}, "an instance such as PSO"),
        ("pso:inertai=1", {}, "Did you mean 'inertia'"),
        (PSO(), {"inertai": 1}, "Did you mean 'inertia'"),
        ("pso:c1=5", {}, "c1 must be a finite number from 0 to 4"),
        ("pso:c1=1.5", {"c1": 2}, "Give c1 once"),
        ("pso", {"c1": np.nan}, "finite number"),
        ("pso", {"population": 10.5}, "whole number"),
        ("pso", {"population": True}, "whole number"),
        ("de", {"population": 3}, "at least 4"),
        ("de:strategy=best", {}, "Choose from: rand and current-to-pbest"),
        ("ica", {"population": 9}, "at least 10"),
        ("ssoa", {"population": 12}, "multiple of 5"),
        ("ssrd", {"population": 12}, "multiple of 5"),
        ("ga:crossover=0:mutation=0", {}, "breeds nothing"),
    ],
)
def test_bad_settings_name_the_remedy(optimizer, settings, message):
    with pytest.raises(jh.InputError, match=message):
        get(optimizer, **settings)


def test_the_listing_has_every_optimizer_with_its_defaults_and_cost(capsys):
    list_optimizers()
    listing = capsys.readouterr().out
    assert [line.split()[0] for line in listing.splitlines() if line[:1].islower()] == [*OPTIMIZERS]
    assert "Teaching-learning-based optimization: 200 evaluations a step" in listing
    assert "hmcr=0.9" in listing
    list_optimizers("de:scale=0.7")
    details = capsys.readouterr().out
    assert all(text in details for text in ("from 0 to 2", "scale=0.7", "Storn and Price"))
