"""Model files: a zip of one JSON document and some .npy arrays. They hold data only, and run no code."""

import json
import os
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from types import SimpleNamespace
from typing import IO, Any, cast

import numpy as np

from ibk import __version__
from ibk.core.arrays import Array
from ibk.core.costs import CostMatrix
from ibk.core.dataset import Attribute, Dataset, Schema
from ibk.errors import DataError, IbkError, error_at, note
from ibk.formats.output import replacing
from ibk.formats.recognition import holds_model
from ibk.formats.registry import MODEL_MANIFEST
from ibk.formats.source import Source
from ibk.model.fit import Model, trainable_rows
from ibk.options import ModelOptions
from ibk.runtime.memory import require_memory

FORMAT = 2
# The name in the file of each array of the training rows.
_ROW_ARRAYS = {"inputs": "inputs", "target": "target", "weights": "weights", "numbers": "row_numbers"}
_VECTOR_ARRAYS = ("starts", "values", "indices")


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Writes the model's options, training rows and learned values. The file is replaced only once it is complete."""
    # drops unused values
    train = Dataset.join([model.train]) if model.train.schema.has_compounds else model.train
    schema = train.schema
    manifest = {
        "format": FORMAT,
        "written_by": f"ibk {__version__}",
        "data": train.name,
        "options": model.options.values(),
        "schema": schema._asdict()
        | {
            "inputs": list(map(_fields, schema.inputs)),
            "target": _fields(schema.target),
            "id": schema.id and _fields(schema.id),
        },
        "ids": None if train.ids is None else train.ids.tolist(),
        "positive": train.positive,
        "costs": train.costs and train.costs._asdict(),
    }
    arrays = {name: getattr(train, field) for name, field in _ROW_ARRAYS.items()}
    arrays |= {f"learned/{name}": array for name, array in model.learned.items()}
    for column, attribute in enumerate(schema.inputs):
        parts = {name: getattr(attribute.vectors, name, None) for name in _VECTOR_ARRAYS}
        arrays |= {f"vectors/{column}/{name}": array for name, array in parts.items() if array is not None}
    # A ZipInfo of our own carries no time, so the same model gives the same bytes.
    with replacing(path) as file, zipfile.ZipFile(_unseekable(file), "w") as archive:
        archive.writestr(zipfile.ZipInfo(MODEL_MANIFEST), json.dumps(manifest, allow_nan=False))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def _fields(attribute: Attribute) -> dict[str, Any]:
    """What the manifest says of a column. Its vectors are arrays of their own."""
    return {name: value for name, value in attribute._asdict().items() if name != "vectors"}


def _unseekable(file: IO[bytes]) -> IO[bytes]:
    """The file without `seek`. zipfile would seek in any file that lets it, and /dev/null only pretends to."""
    return cast(IO[bytes], SimpleNamespace(write=file.write, flush=file.flush))


def is_model(path: str) -> bool:
    """Whether the path is a model file. A pipe can be read only once, so it is taken for data."""
    if not os.path.isfile(path):
        return False
    with Source(path) as source:
        return holds_model(source)


def load_model(path: str | os.PathLike[str]) -> Model:
    """The model in a file of any format so far. Nothing that it had learned is learned again."""
    with Source(path) as source:
        try:
            with zipfile.ZipFile(source.file) as archive:
                require_memory(sum(member.file_size for member in archive.infolist()), source.name)
                manifest = json.loads(archive.read(MODEL_MANIFEST))
                if manifest["format"] > FORMAT:
                    written = f"it has format {manifest['format']}, and this ibk reads up to format {FORMAT}"
                    raise error_at(source.name, f"{written}; upgrade to a newer ibk")
                arrays = {
                    name[:-4]: _array(archive, name) for name in archive.namelist() if name.endswith(".npy")
                }
            return _rebuild(manifest, arrays)
        except (DataError, MemoryError):
            raise
        except IbkError as error:
            raise error_at(source.name, f"it may come from a newer ibk: {error}") from None
        except Exception:  # damage can surface as nearly any error of zipfile, json or NumPy
            damaged = "the model file is cut short or damaged; train it again"
            foreign = "this is not an ibk model; `ibk train DATA -o MODEL` makes one"
            raise error_at(source.name, damaged if holds_model(source) else foreign) from None


def _array(archive: zipfile.ZipFile, name: str) -> Array:
    with archive.open(name) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # reading to the end is also what checks the CRC
            raise ValueError(name)
        return array


def _attribute(fields: Mapping[str, Any]) -> Attribute:
    values: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in fields.items()}
    return Attribute(**values)


def _input(fields: Mapping[str, Any], column: int, arrays: Mapping[str, Array]) -> Attribute:
    """An input, with its vectors if it has any. They are checked, since compiled loops trust their indices."""
    attribute = _attribute(fields)
    if not attribute.components:
        return attribute
    from ibk.core.vectors import Vectors

    starts, values = (arrays[f"vectors/{column}/{name}"] for name in _VECTOR_ARRAYS[:2])
    indices = arrays[f"vectors/{column}/indices"].astype(np.int32) if attribute.kind == "sparse" else None
    vectors = Vectors(starts.astype(np.intp), values.astype(float), indices)
    if starts[0] or (vectors.lengths < 0).any() or not starts[-1] == len(values) == len(vectors.components()):
        raise ValueError("vectors")
    if indices is not None and not ((indices >= 0) & (indices < len(attribute.components))).all():
        raise ValueError("indices")
    return attribute._replace(vectors=vectors)


def _rebuild(manifest: Mapping[str, Any], arrays: Mapping[str, Array]) -> Model:
    """The model that a manifest and its arrays describe. Arrays that do not fit together raise ValueError."""
    fields = manifest["schema"]
    schema = Schema(
        tuple(_input(each, column, arrays) for column, each in enumerate(fields["inputs"])),
        _attribute(fields["target"]),
        fields["id"] and _attribute(fields["id"]),
        tuple(fields["columns"]),
        tuple(fields["missing"]),
        fields["has_header"],
    )
    inputs, target, weights, numbers = (arrays[name] for name in _ROW_ARRAYS)
    ids = None if manifest["ids"] is None else np.array(manifest["ids"], object)
    shapes = {array.shape for array in (target, weights, numbers, ids) if array is not None}
    if shapes != {inputs.shape[:1]} or inputs.shape[1:] != (len(schema.inputs),):
        raise ValueError("shapes")
    if schema.classes and not ((target >= 0) & (target < len(schema.classes))).all():
        raise ValueError("classes")
    learned = {
        name.removeprefix("learned/"): array for name, array in arrays.items() if name.startswith("learned/")
    }
    positive, costs = manifest.get("positive"), manifest.get("costs")
    train = replace(
        Dataset(manifest["data"], schema, inputs, target, weights, numbers, ids),
        positive=None if positive is None else tuple(positive),
        costs=costs and CostMatrix(**costs),
    )
    options = ModelOptions.restore(manifest["options"])
    return Model(
        train, options, _from_format_1(learned, train, options) if manifest["format"] == 1 else learned
    )


def _from_format_1(learned: dict[str, Array], train: Dataset, options: ModelOptions) -> dict[str, Array]:
    """The learned values of format 1, which took every weight for a count and learned from rows of weight 0 too."""
    if options.model == "auto":
        note(
            "--model auto now learns its distance, so this older model is fitted again; train it anew to save time"
        )
        return {}
    if not trainable_rows(train, options).all():
        note("this model was saved with rows of weight 0, so it is fitted again without them; train it anew")
        return {}
    return {**learned, "weight_unit": np.array(1.0)}
