"""Columns of noise get little weight, however many labels they have, and are marked."""

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def churn(tmp_path):
    rng = np.random.default_rng(4)
    table = pd.DataFrame(
        {
            "town": [f"t{n}" for n in rng.integers(0, 300, 1200)],
            "region": [f"r{n}" for n in rng.integers(0, 25, 1200)],
            "gender": rng.choice(["f", "m"], 1200),
            "height": rng.random(1200),
            "plan": rng.choice(["monthly", "yearly"], 1200),
            "calls": rng.random(1200),
        }
    )
    risk = 0.7 * (table.plan == "monthly") * table.calls**2
    table.assign(left=np.where(rng.random(1200) < risk, "yes", "no")).to_csv(tmp_path / "c.csv", index=False)
    return "c.csv"


@pytest.mark.parametrize("method", ["relief", "information"])
def test_noise_ranks_last_and_is_marked(ibk, churn, method):
    words = ("weights", churn, "--learn-weights", method, "--folds", 2)
    document = ibk(*words, "--format", "json").json
    assert set(sorted(document["weights"], key=document["weights"].get)[-2:]) == {"plan", "calls"}
    assert document["chance"] == ["town", "region", "gender", "height"]
    lines = {line.split()[0]: line for line in ibk(*words).out.splitlines() if line}
    assert ("chance" in lines["town"], "chance" in lines["plan"]) == (True, False)


def test_no_measurement_of_iris_is_marked(ibk):
    assert ibk("weights", "iris", "--format", "json").json["chance"] == []
