"""GRPO over whole episodes. The model lives with its own mistakes, and earns the episode's progress.

    pip install "turnsmith[trl]" peft
    python examples/grpo_episodes.py --model Qwen/Qwen3-1.7B

GRPO learns only from groups whose rollouts differ in progress, so start from a model that can call tools.
"""

import argparse
from pathlib import Path

import torch
from peft import LoraConfig
from trl import GRPOConfig, GRPOTrainer

import turnsmith
from turnsmith.trl import Rollouts, progress


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", required=True)
    parser.add_argument("--domain", default="finance")
    parser.add_argument("--steps", type=int, default=200, help="of one dialogue each")
    parser.add_argument("--samples", type=int, default=8, help="rollouts of each dialogue")
    parser.add_argument("--message-tokens", type=int, default=512)
    parser.add_argument("--visit-tokens", type=int, default=16384, help="with the prompt, tool results and user")
    parser.add_argument("--work", type=Path, default=Path("output/grpo-episodes"))
    options = parser.parse_args()

    out = options.work / "data"
    data = turnsmith.generate(domain=options.domain, train=options.steps, turns=(2, 4), out=out, force=True)
    rollouts = Rollouts(data, max_tokens=options.visit_tokens)
    settings = GRPOConfig(
        output_dir=str(options.work / "checkpoints"),
        max_steps=options.steps,
        num_generations=options.samples,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=options.samples,
        max_completion_length=options.message_tokens,
        learning_rate=1e-5,
        use_cpu=not torch.cuda.is_available(),
        bf16=torch.cuda.is_available(),
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    trainer = GRPOTrainer(
        options.model,
        reward_funcs=progress,
        rollout_func=rollouts,
        args=settings,
        train_dataset=rollouts.rows("train"),
        peft_config=LoraConfig(r=16, target_modules="all-linear", task_type="CAUSAL_LM"),
    )
    trainer.train()
    trainer.model.merge_and_unload().save_pretrained(options.work / "tuned")
    trainer.processing_class.save_pretrained(options.work / "tuned")
    rewards = [step["reward"] for step in trainer.state.log_history if "reward" in step]
    print(f"Mean progress over {len(rewards)} steps: {sum(rewards) / len(rewards):.3f}")


if __name__ == "__main__":
    main()
