"""Plays each test dialogue in verifiers, against an OpenAI-compatible server. Its key, if any, is in OPENAI_API_KEY.

pip install "turnsmith[verifiers]"
python examples/verifiers_env.py output/finance http://localhost:8000/v1 my-model
"""

import asyncio
import sys

import verifiers.v1 as vf


async def main(dataset: str, base_url: str, model: str) -> None:
    env = vf.load_environment(vf.resolve_env_config({"taskset": {"id": "turnsmith-verifiers", "dataset": dataset}}))
    context = vf.ModelContext(model, vf.EvalClientConfig(base_url=base_url, api_key_var="OPENAI_API_KEY"))
    at_once = asyncio.Semaphore(8)
    async with env.serving():
        slots = [slot for task in env.taskset for slot in env.slots(task)]
        played = await asyncio.gather(*(env.run_slot(slot, context, at_once) for slot in slots))
    traces = [trace for episode in played for trace in episode.traces]
    for trace in traces:
        print(trace.task.data.id, (trace.info["verdict"]["reason"] or "pass") if trace.ok else trace.last_error.message)
    print(f"Mean reward over {len(traces)} episodes: {sum(trace.reward for trace in traces) / len(traces):.3f}")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
