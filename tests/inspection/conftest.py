import pandas as pd
import pytest


@pytest.fixture
def table(tmp_path):
    """Writes columns as a CSV file and returns its path."""

    def create(name="table.csv", header=True, **columns):
        pd.DataFrame(columns).to_csv(tmp_path / name, index=False, header=header)
        return tmp_path / name

    return create
