"""Reading logs and catalogues: plan once on the launcher, then read each split on any worker."""

from personaworlds.pipeline.inputs.files import Input
from personaworlds.pipeline.inputs.plan import InputPlan, plan_inputs
from personaworlds.pipeline.inputs.read import BAD_REASONS, Batch, check_bad_rows, read_items, read_split

__all__ = ["BAD_REASONS", "Batch", "Input", "InputPlan", "check_bad_rows", "plan_inputs", "read_items", "read_split"]
