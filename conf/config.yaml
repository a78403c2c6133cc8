# Later entries win: a task's file, then an algorithm's, then presets, then +experiment=.
# The command line beats them all. Defaults themselves live in the settings classes.
defaults:
  - schema@_global_: rl_train.config.run_config.RunConfig
  - _self_
  - launcher: local
  - search: grid
  - recipe: tuned
  - replay: uniform
  - relabel: auto
  - objects: auto
  - goals: none
  - model: ensemble
  - planner: none
  - rollouts: none
  - reward: none
  - bonus: auto
  - represent: none
  - sampler: auto
  - device: auto
  - env: Pendulum
  - algo: auto
  - preset  # the rules of presets/<recipe>/ that match these choices

resume: null
rerun: null

hydra:
  run:
    dir: outputs/${job_name_or:${slug:${algo.name}}_${slug:${env.name}}_seed${seed}}_${now:%Y%m%d-%H%M%S}
  sweep:
    dir: outputs/${job_name_or:sweep}_${now:%Y%m%d-%H%M%S}
    subdir: ${hydra.job.override_dirname}  # the swept values alone, made safe for a file name
