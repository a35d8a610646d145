"""Goes on from examples/finetune.py with GRPO. A reply earns 1 if it passes its turn, and otherwise 0.

    pip install turnsmith trl peft
    python examples/finetune.py
    python examples/grpo.py

GRPO learns only from turns that some of its samples pass and some fail, so start from a model that passes a few. The
prompt is the one that finetune.py teaches without --small. For a model tuned with --bare --no-reasoning, pass --bare.
"""

import argparse
from pathlib import Path

import torch
from datasets import Dataset
from peft import LoraConfig
from trl import GRPOConfig, GRPOTrainer

import turnsmith


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="output/finetune/tuned")
    parser.add_argument("--bare", action="store_true", help="leave out the rules, the tools and the reasoning")
    parser.add_argument("--steps", type=int, default=200, help="of one turn each")
    parser.add_argument("--samples", type=int, default=8, help="replies to each turn")
    parser.add_argument("--max-tokens", type=int, default=256, help="in a reply")
    parser.add_argument("--work", type=Path, default=Path("output/grpo"))
    options = parser.parse_args()

    data = turnsmith.generate(train=options.steps, turns=(2, 6), out=options.work / "data", force=True)
    prompts = data.prompts("train", bare=options.bare, reasoning=not options.bare)
    settings = GRPOConfig(
        output_dir=str(options.work / "checkpoints"),
        max_steps=options.steps,
        num_generations=options.samples,
        per_device_train_batch_size=options.samples,
        max_completion_length=options.max_tokens,
        learning_rate=5e-5,
        use_cpu=not torch.cuda.is_available(),
        bf16=torch.cuda.is_available(),
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    trainer = GRPOTrainer(
        options.model,
        reward_funcs=turnsmith.Reward(data),
        args=settings,
        train_dataset=Dataset.from_list(list(prompts)),
        peft_config=LoraConfig(r=16, target_modules="all-linear", task_type="CAUSAL_LM"),
    )
    trainer.train()
    trainer.model.merge_and_unload().save_pretrained(options.work / "tuned")
    trainer.processing_class.save_pretrained(options.work / "tuned")
    rewards = [step["reward"] for step in trainer.state.log_history if "reward" in step]
    print(f"Mean reward over {len(rewards)} steps: {sum(rewards) / len(rewards):.3f}")


if __name__ == "__main__":
    main()
