"""Writes the fixtures with the tools that users have: `python write.py PYTHON2`, in this folder.

It needs NumPy, pandas, PyArrow and Pillow, and a Python 2 with NumPy for CIFAR's kind of pickle.
Every folder holds one dataset in many formats; formats_test.go has the same formulas.
"""

import decimal
import gzip
import io
import json
import pickle
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

TRAIN, TEST = slice(0, 10), slice(10, 13)
PARTS = {"train": TRAIN, "test": TEST}


def at(path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return path


def images(channels, height, width):
    row, c, y, x = np.indices((13, channels, height, width))
    return ((37 * row + 91 * c + 7 * y + 3 * x) % 256).astype(np.uint8)


def png(image, mode=None):
    picture = Image.fromarray(image[0] if len(image) == 1 else image.transpose(1, 2, 0))
    file = io.BytesIO()
    picture.convert(mode or picture.mode).save(file, "png")
    return file.getvalue()


def pack(path, folder, inside):
    with tarfile.open(at(path), "w:gz", format=tarfile.GNU_FORMAT) as archive:
        archive.add(folder, inside)


def shared_formats(folder, x, y, names):
    last = x[:, 0] if x.shape[1] == 1 else x.transpose(0, 2, 3, 1)
    np.savez_compressed(at(f"{folder}/keras.npz"), x_train=last[TRAIN], y_train=y[TRAIN], x_test=last[TEST], y_test=y[TEST])
    features = {"image": {"_type": "Image"}, "label": {"names": names, "_type": "ClassLabel"}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    for name, rows in {"train-00000-of-00002": range(6), "train-00001-of-00002": range(6, 10), "test-00000-of-00001": range(10, 13)}.items():
        table = pa.table({"image": [{"bytes": png(x[row]), "path": None} for row in rows], "label": y[rows]})
        pq.write_table(table.replace_schema_metadata(metadata), at(f"{folder}/huggingface/data/{name}.parquet"))
    with tempfile.TemporaryDirectory() as pictures:
        for row in range(13):
            mode = "P" if x.shape[1] == 1 and row % 2 else "RGBA" if row == 4 else None
            Path(at(f"{pictures}/{'train' if row < 10 else 'test'}/{names[y[row]]}/{row}.png")).write_bytes(png(x[row], mode))
        pack(f"{folder}/pictures.tar.gz", pictures, "pictures")
    for part, rows in PARTS.items():
        flat = pd.DataFrame(last[rows].reshape(len(y[rows]), -1)).assign(label=y[rows])
        flat.to_csv(at(f"{folder}/flat-csv/{part}.csv.gz"))


def grey():
    x, y = images(1, 4, 5), np.arange(13) * 7 % 3
    shared_formats("grey", x, y, ["ant", "bee", "cat"])
    x = x[:, 0]
    np.savez("grey/medmnist.npz", train_images=x[TRAIN], train_labels=y[TRAIN, None], val_images=x[:2], val_labels=y[:2, None],
             test_images=x[TEST], test_labels=y[TEST, None])
    for part, rows in PARTS.items():
        np.save(at(f"grey/npy/X_{part}.npy"), np.asfortranarray(x[rows, :, :, None].astype(">f4")))
        np.save(at(f"grey/npy/y_{part}.npy"), np.eye(3, dtype=np.float16)[y[rows]])
        np.savetxt(at(f"grey/flat-savetxt/{part}.csv"), np.column_stack([x[rows].reshape(-1, 20), y[rows] + 1]), "%.1f")
        lists = pa.table({"pixels": x[rows].tolist(), "label": y[rows]})
        pq.write_table(lists, at(f"grey/flat-lists/{part}.parquet"), compression="zstd", data_page_version="2.0")


PYTHON2 = """
import cPickle, json, sys, numpy
batch = {str(key): [v.encode() if isinstance(v, unicode) else v for v in values] for key, values in json.load(sys.stdin).items()}
if 'data' in batch: batch['data'] = numpy.array(batch['data'], numpy.uint8)
cPickle.dump(batch, sys.stdout, 2)
"""


def colour():
    x, y, names = images(3, 32, 32), np.arange(13) * 7 % 10, [f"class {i}" for i in range(10)]
    shared_formats("colour", x, y, names)
    np.savez_compressed("colour/torch.npz", x_train=x[TRAIN], y_train=y[TRAIN], x_test=x[TEST], y_test=y[TEST])
    batches = {f"data_batch_{i + 1}": slice(2 * i, 2 * i + 2) for i in range(5)} | {"test_batch": TEST}

    def python2(batch):
        text = json.dumps({key: np.asarray(values).tolist() for key, values in batch.items()})
        return subprocess.run([sys.argv[1], "-c", PYTHON2], input=text.encode(), stdout=subprocess.PIPE, check=True).stdout

    protocols = iter([2, 3, 4, 5, 2, 5, 2])

    def python3(batch):
        return pickle.dumps({key.encode(): values for key, values in batch.items()}, next(protocols))

    for name, dump in {"python2": python2, "python3": python3}.items():
        with tempfile.TemporaryDirectory() as folder:
            for file, rows in batches.items():
                Path(folder, file).write_bytes(dump({"data": x[rows].reshape(-1, 3072), "labels": list(y[rows])}))
            Path(folder, "batches.meta").write_bytes(dump({"label_names": names}))
            pack(f"colour/cifar-{name}.tar.gz", folder, "cifar-10-batches-py")
    with tempfile.TemporaryDirectory() as folder:
        for file, rows in batches.items():
            np.column_stack([y[rows].astype(np.uint8), x[rows].reshape(-1, 3072)]).tofile(f"{folder}/{file}.bin")
        pack("colour/cifar-binary.tar.gz", folder, "cifar-10-batches-bin")
    picture = Image.fromarray(x[0].transpose(1, 2, 0) // 2)
    picture.save("photo.jpg", quality=95, subsampling=0)
    np.save("photo.npy", np.asarray(Image.open("photo.jpg"))[None])


def table():
    row = np.arange(13)
    frame = pd.DataFrame({"size": row * row / 8 - 3, "count": row * 100 % 700, "tame": row % 2 == 0,
                          "coat": np.array(["red", "black", "white"])[row % 3], "label": np.array(["dog", "cat"])[row % 4 // 3]})
    frame.index = row * 3 % 13
    numbers = np.column_stack([frame[["size", "count", "tame"]], pd.get_dummies(frame.coat)]).astype(float)
    np.savez(at("table/objects.npz"), x_train=numbers[TRAIN], y_train=frame.label[TRAIN].to_numpy(object), x_test=numbers[TEST],
             y_test=frame.label[TEST].to_numpy(str))
    for part, rows in PARTS.items():
        some = frame.iloc[rows]
        some.to_csv(at(f"table/pandas/{part}.csv"))
        some.to_csv(at(f"table/german/{part}.csv"), sep=";", decimal=",", index=False, encoding="utf-8-sig")
        some.to_csv(at(f"table/headerless/{part}.tsv"), sep="\t", index=False, header=False)
        some.astype({"coat": "category", "count": "uint32", "size": "float32"}).to_parquet(at(f"table/parquet/{part}.parquet"), row_group_size=4)
        exact = some.assign(size=[decimal.Decimal(f"{size:.3f}") for size in some["size"]])
        exact.to_parquet(at(f"table/decimals/{part}.parquet"), compression="gzip", index=False)
    frame.assign(size=frame["size"].where(row != 4)).to_parquet(at("refused/null.parquet"))
    frame.assign(size=frame["size"].where(row != 4, np.inf)).to_parquet("refused/infinite.parquet")
    frame.assign(born=pd.Timestamp("2020-01-02")).to_parquet("refused/dates.parquet")
    pq.write_table(pa.table({"x": [[1, 2], [3], [4, 5]], "label": [0, 1, 0]}), "refused/uneven.parquet")
    np.savez("refused/unnamed.npz", numbers, numbers, numbers)
    np.savez("refused/code.npz", x=numbers[:1], y=np.array([gzip.open], object))


for old in "grey", "colour", "table", "refused":
    shutil.rmtree(old, ignore_errors=True)
grey()
colour()
table()
