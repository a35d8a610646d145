"""Live episodes in Inspect. The dataset's path is absolute, since Inspect runs a task in the folder of its file.

pip install "turnsmith[inspect]"
turnsmith generate --domain finance --test 200 --out output/finance
inspect eval examples/inspect_task.py -T dataset="$PWD/output/finance" --model vllm/my-model --epochs 4
"""

from inspect_ai import Task, task

from turnsmith.inspect_ai import episodes


@task
def live_episodes(dataset: str, max_steps: int = 12) -> Task:
    return episodes(dataset, max_steps=max_steps)
