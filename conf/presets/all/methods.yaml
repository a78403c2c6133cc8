# Part of what these methods are, whatever the recipe.
- when: {family: simba_v2}
  set:
    algo: {actor: {norm: layer}, critic: {norm: layer}}

- when: {family: crossq}
  set:
    algo: {tau: 1.0, target_every: 1}

- when: {family: [crossq, td3_bc]}
  set:
    algo: {inputs: {normalise: true}}

# Many updates a step are what REDQ is, and the schedules of goal tasks have fewer than one.
- when: {family: redq, goal_task: true}
  set:
    algo: {updates_per_step: 20}

# Loss-adjusted prioritised replay (Fujimoto et al. 2020): the Huber loss needs no correction.
- when: {family: td7, replay: prioritized}
  set:
    replay: {exponent: 0.4, floor: 1.0, correction: 0.0, final_correction: 0.0}
