"""The peer of bench/serve: KernelRidge behind FastAPI, which keeps nothing on disk and does not learn.

python peer.py LOG.csv MODELS PORT
"""

import csv
import sys

import numpy as np
import uvicorn
from fastapi import FastAPI
from sklearn.kernel_ridge import KernelRidge

with open(sys.argv[1]) as file:
    labelled = [row for row in csv.DictReader(file) if row["purity"]]
inputs = [name for name in labelled[0] if name not in ("time", "purity")]
x = np.array([[float(row[name]) for name in inputs] for row in labelled])
y = np.array([float(row["purity"]) for row in labelled])
centre, scale, mean = x.mean(axis=0), x.std(axis=0), y.mean()
models = {
    f"m{k}": KernelRidge(kernel="rbf", alpha=0.1).fit((x - centre) / scale, y - mean) for k in range(int(sys.argv[2]))
}
app = FastAPI()


@app.get("/healthz")
async def health() -> dict[str, str]:
    return {"status": "ok"}


@app.post("/v1/models/{name}/rows")
async def predict(name: str, rows: list[dict[str, float | str]]) -> list[dict[str, float | str]]:
    given = np.array([[row[column] for column in inputs] for row in rows], dtype=float)
    values = mean + models[name].predict((given - centre) / scale)
    return [{"time": row["time"], "purity_pred": float(value)} for row, value in zip(rows, values, strict=True)]


uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[3]), log_level="warning", access_log=False)
