"""Makes training rows and scores replies on a Ray cluster.

    pip install "turnsmith[ray]"
    python examples/ray_cluster.py

It joins the cluster that RAY_ADDRESS names, or else starts one on this machine. On several machines, --work must be a
folder that all of them share.
"""

import argparse
from pathlib import Path
from typing import Any

import ray.data

import turnsmith
import turnsmith.ray


def answer(batch: dict[str, Any]) -> dict[str, Any]:
    """Put your model here: `batch["prompt"]` holds each turn's messages. This baseline never does anything."""
    replies = ['<CODE>print("No planning needed")</CODE>'] * len(batch["id"])
    return {"id": batch["id"], "turn": batch["turn"], "reply": replies}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--train", type=int, default=20_000, help="how many dialogues to make training rows of")
    parser.add_argument("--test", type=int, default=200, help="how many dialogues to score")
    parser.add_argument("--work", type=Path, default=Path("output/ray"))
    options = parser.parse_args()
    work = options.work.absolute()

    rows = turnsmith.ray.training_rows(count=options.train, seed=7, prompt={"compact": True})
    rows.write_parquet(str(work / "rows"), mode="overwrite")
    print(f"Wrote {ray.data.read_parquet(str(work / 'rows')).count():,} training rows to {work / 'rows'}")

    data = turnsmith.generate(test=options.test, seed=7, out=work / "data", force=True)
    replies = ray.data.from_items(list(data.prompts(compact=True))).map_batches(answer).materialize()
    verdicts = replies.map_batches(turnsmith.ray.Scorer, fn_constructor_args=[data])
    passed = [row["pass"] for row in verdicts.iter_rows()]
    print(f"{sum(passed):,} of {len(passed):,} turns pass")


if __name__ == "__main__":
    main()
