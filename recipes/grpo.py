"""Train a judge with GRPO on the output of `venire export-training`. See docs/training.md.

Every field of TRL's GRPOConfig is a flag, beside those of `Recipe`.
"""

import random
from dataclasses import dataclass, field
from typing import Any

from datasets import Dataset
from transformers import AutoModelForImageTextToText, AutoProcessor, HfArgumentParser
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from venire.judges.rewards import trl_reward

# Those of the Perception-Judge paper, where TRL's defaults differ.
DEFAULTS = {
    "num_generations": 5,
    "per_device_train_batch_size": 5,
    "gradient_accumulation_steps": 16,
    "num_train_epochs": 1,
    "learning_rate": 7.5e-7,
    "beta": 0.01,
    "top_p": 0.95,
    "top_k": 20,
    "loss_type": "grpo",
    "max_completion_length": 1024,
}


@dataclass
class Recipe:
    model: str = field(metadata={"help": "A Hub id or a folder."})
    data: str = field(metadata={"help": "The exported train.parquet."})
    tiles: bool = field(default=True, metadata={"help": "Leave the processor's tiling on."})
    freeze_vision: bool = field(default=False, metadata={"help": "Leave the image encoder alone."})
    format_steps: int = field(default=0, metadata={"help": "Supervised steps on the form alone."})
    format_learning_rate: float = 1e-4


def load(recipe: Recipe) -> tuple[Any, Any]:
    tiles = {} if recipe.tiles else {"do_image_splitting": False}
    processor = AutoProcessor.from_pretrained(recipe.model, padding_side="left", **tiles)
    # In half precision, steps as small as these would be rounded away.
    model = AutoModelForImageTextToText.from_pretrained(recipe.model, dtype="float32")
    if recipe.freeze_vision:
        model.get_encoder(modality="image").requires_grad_(False)
    return model, processor


def teach_format(model: Any, processor: Any, recipe: Recipe, grpo: GRPOConfig) -> None:
    """A model that never keeps to the form earns only zeros, and GRPO cannot move it. These
    steps show it the form, with random scores, so they teach nothing about the ranking."""
    chance = random.Random(grpo.seed)

    def example(_: object) -> dict[str, Any]:
        scores = "".join(f"<answer>{score}</answer>" for score in chance.sample(range(1, 11), 3))
        content = f"<think>I compare them with the image.</think>{scores}"
        return {"completion": [{"role": "assistant", "content": content}]}

    rows = Dataset.from_parquet(recipe.data)
    rows = rows.select(range(min(len(rows), recipe.format_steps))).map(example, keep_in_memory=True)
    shared = ("output_dir", "seed", "bf16", "use_cpu", "activation_checkpointing", "logging_steps")
    config = SFTConfig(
        **{name: getattr(grpo, name) for name in shared},
        max_steps=recipe.format_steps,
        learning_rate=recipe.format_learning_rate,
        per_device_train_batch_size=1,
        max_length=None,
        save_strategy="no",
    )
    SFTTrainer(model, config, train_dataset=rows, processing_class=processor).train()


def grpo_trainer(model: Any, processor: Any, recipe: Recipe, config: GRPOConfig) -> GRPOTrainer:
    rows = Dataset.from_parquet(recipe.data)
    return GRPOTrainer(model, trl_reward, config, train_dataset=rows, processing_class=processor)


def read_flags(flags: list[str] | None = None) -> tuple[Recipe, GRPOConfig]:
    parser = HfArgumentParser((Recipe, GRPOConfig))
    parser.set_defaults(**DEFAULTS)
    recipe, config = parser.parse_args_into_dataclasses(flags)
    return recipe, config


def main() -> None:
    recipe, config = read_flags()
    model, processor = load(recipe)
    if recipe.format_steps:
        teach_format(model, processor, recipe, config)
        # TRL reloads the reference of the KL term from where the model came from.
        recipe.model = f"{config.output_dir}/start"
        model.save_pretrained(recipe.model)
        processor.save_pretrained(recipe.model)
        model, processor = load(recipe)
    trainer = grpo_trainer(model, processor, recipe, config)
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    main()
