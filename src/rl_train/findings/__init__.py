"""Why a task or a run does not learn: evidence, and rules that are pure functions of it."""
