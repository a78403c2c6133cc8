hydra:
  run:
    dir: tmpmwb1z32f/run
  sweep:
    dir: outputs/${job_name_or:sweep}_${now:%Y%m%d-%H%M%S}
    subdir: ${hydra.job.override_dirname}
  launcher:
    _target_: hydra._internal.core_plugins.basic_launcher.BasicLauncher
  sweeper:
    _target_: hydra._internal.core_plugins.basic_sweeper.BasicSweeper
    max_batch_size: null
    params: null
  help:
    app_name: ${hydra.job.name}
    header: '${hydra.help.app_name} is powered by Hydra.

      '
    footer: 'Powered by Hydra (https://hydra.cc)

      Use --hydra-help to view Hydra specific help

      '
    template: '${hydra.help.header}

      == Configuration groups ==

      Compose your configuration from those groups (group=option)


      $APP_CONFIG_GROUPS


      == Config ==

      Override anything in the config (foo.bar=value)


      $CONFIG


      ${hydra.help.footer}

      '
  hydra_help:
    template: 'Hydra (${hydra.runtime.version})

      See https://hydra.cc for more info.


      == Flags ==

      $FLAGS_HELP


      == Configuration groups ==

      Compose your configuration from those groups (For example, append hydra/job_logging=disabled
      to command line)


      $HYDRA_CONFIG_GROUPS


      Use ''--cfg hydra'' to Show the Hydra config.

      '
    hydra_help: ???
  hydra_logging:
    version: 1
    formatters:
      simple:
        format: '[%(asctime)s][HYDRA] %(message)s'
    handlers:
      console:
        class: logging.StreamHandler
        formatter: simple
        stream: ext://sys.stdout
    root:
      level: INFO
      handlers:
      - console
    loggers:
      logging_example:
        level: DEBUG
    disable_existing_loggers: false
  job_logging:
    version: 1
    formatters:
      simple:
        format: '[%(asctime)s][%(name)s][%(levelname)s] - %(message)s'
    handlers:
      console:
        class: logging.StreamHandler
        formatter: simple
        stream: ext://sys.stdout
      file:
        class: logging.FileHandler
        formatter: simple
        filename: ${hydra.runtime.output_dir}/${hydra.job.name}.log
    root:
      level: INFO
      handlers:
      - console
      - file
    disable_existing_loggers: false
  env: {}
  mode: null
  searchpath: []
  callbacks: {}
  output_subdir: .hydra
  overrides:
    hydra:
    - hydra.run.dir='tmpmwb1z32f/run'
    task:
    - device=cpu
    - device.threads=1
    - eval.episodes=1
    - eval.every=0
    - algo=td3
    - env=fragile_envs:Fragile-v0
    - algo.hidden=[16,16]
    - algo.batch_size=16
    - algo.learning_starts=40
    - algo.round_steps=20
    - algo.updates_per_step=0.25
    - steps=200
    - sampler=process
  job:
    name: rl-train
    chdir: null
    override_dirname: algo.batch_size=16,algo.hidden=[16,16],algo.learning_starts=40,algo.round_steps=20,algo.updates_per_step=0.25,algo=td3,device.threads=1,device=cpu,env=fragile_envs:Fragile-v0,eval.episodes=1,eval.every=0,sampler=process,steps=200
    id: ???
    num: ???
    config_name: config
    env_set: {}
    env_copy: []
    config:
      override_dirname:
        kv_sep: '='
        item_sep: ','
        exclude_keys: []
  runtime:
    version: 1.3.8
    version_base: '1.3'
    cwd: /tmp/wt/endings
    config_sources:
    - path: hydra.conf
      schema: pkg
      provider: hydra
    - path: /tmp/wt/endings/conf
      schema: rl-train-files
      provider: rl-train
    - path: ''
      schema: rl-train-implied
      provider: rl-train
    - path: ''
      schema: structured
      provider: schema
    output_dir: /tmp/wt/endings/tmpmwb1z32f/run
    choices:
      algo: td3
      schema@algo: rl_train.algos.td3.config.TD3Config
      env: fragile_envs:Fragile-v0
      schema@env: rl_train.envs.config.EnvConfig
      device: cpu
      schema@device: rl_train.config.run_config.DeviceConfig
      sampler: process
      schema@sampler: rl_train.config.run_config.WorkerConfig
      represent: none
      schema@represent: rl_train.core.settings.Part
      bonus: auto
      schema@bonus: rl_train.rewards.bonus_config.AutoBonusConfig
      reward: none
      schema@reward: rl_train.core.settings.Part
      rollouts: none
      schema@rollouts: rl_train.core.settings.Part
      planner: none
      schema@planner: rl_train.core.settings.Part
      model: ensemble
      schema@model: rl_train.models.config.ModelConfig
      goals: none
      schema@goals: rl_train.core.settings.Part
      relabel: auto
      schema@relabel: rl_train.replay.config.AutoRelabelConfig
      replay: uniform
      schema@replay: rl_train.replay.config.UniformConfig
      recipe: tuned
      search: grid
      schema@search: rl_train.sweeps.config.SearchConfig
      launcher: local
      schema@launcher: rl_train.sweeps.config.LauncherConfig
      schema@_global_: rl_train.config.run_config.RunConfig
      hydra/env: default
      hydra/callbacks: null
      hydra/job_logging: default
      hydra/hydra_logging: default
      hydra/hydra_help: default
      hydra/help: default
      hydra/sweeper: basic
      hydra/launcher: basic
      hydra/output: default
  verbose: false
