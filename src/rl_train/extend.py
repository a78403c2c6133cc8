"""What a method written outside this package may import. See docs/own-algorithm.md."""

from rl_train.algos.a2c.config import A2CConfig
from rl_train.algos.a2c.learner import A2CLearner
from rl_train.algos.bc.config import BCConfig
from rl_train.algos.bc.learner import BCLearner
from rl_train.algos.bco.config import BCOConfig
from rl_train.algos.bco.learner import BCOLearner
from rl_train.algos.c51.config import C51Config
from rl_train.algos.c51.learner import C51Learner
from rl_train.algos.common.config import AlgoConfig, OffPolicyConfig
from rl_train.algos.common.networks import make_optimiser, make_policy
from rl_train.algos.common.off_policy import train_from_replay
from rl_train.algos.cppo.config import CPPOConfig
from rl_train.algos.cppo.learner import CPPOLearner
from rl_train.algos.crossq.config import CrossQConfig
from rl_train.algos.crossq.learner import CrossQLearner
from rl_train.algos.dqn.config import DQNConfig
from rl_train.algos.dqn.learner import DQNLearner
from rl_train.algos.iql.config import IQLConfig
from rl_train.algos.iql.learner import IQLLearner
from rl_train.algos.muzero.config import MuZeroConfig
from rl_train.algos.muzero.learner import MuZeroLearner
from rl_train.algos.ppo.config import PPOConfig
from rl_train.algos.ppo.learner import PPOLearner
from rl_train.algos.sac.config import SACConfig
from rl_train.algos.sac.learner import SACLearner
from rl_train.algos.sarsa.config import SarsaConfig
from rl_train.algos.sarsa.learner import SarsaLearner
from rl_train.algos.td3.config import TD3Config
from rl_train.algos.td3.learner import TD3Learner
from rl_train.algos.td3_bc.config import TD3BCConfig
from rl_train.algos.td3_bc.learner import TD3BCLearner
from rl_train.algos.td7.config import TD7Config
from rl_train.algos.td7.learner import TD7Learner
from rl_train.algos.tqc.config import TQCConfig
from rl_train.algos.tqc.learner import TQCLearner
from rl_train.algos.trpo.config import TRPOConfig
from rl_train.algos.trpo.learner import TRPOLearner
from rl_train.algos.uvd.config import UVDConfig
from rl_train.algos.uvd.learner import UVDLearner
from rl_train.algos.vdi.config import VDIConfig
from rl_train.algos.vdi.learner import VDILearner
from rl_train.algos.vmpo.config import VMPOConfig
from rl_train.algos.vmpo.learner import VMPOLearner
from rl_train.algos.vtrace.config import VTraceConfig
from rl_train.algos.vtrace.learner import VTraceLearner
from rl_train.core.network_config import NetworkConfig
from rl_train.core.protocols import (
    Batch,
    Columns,
    Curriculum,
    Explore,
    Learner,
    PolicyOutput,
    Start,
    TimeStep,
    Transform,
    Update,
)
from rl_train.core.schedule import Clock, PerRound, PerStep
from rl_train.core.settings import Count, Fraction, NonNegative, Part, Positive
from rl_train.core.state import Stateful
from rl_train.nets.action_values import ActionValues
from rl_train.nets.actors import DeterministicActor, SquashedGaussianActor
from rl_train.nets.critics import Critics
from rl_train.nets.mlp import Mlp
from rl_train.nets.policy import Policy
from rl_train.nets.protocols import Actor, Critic, GaussianActor
from rl_train.nets.registry import register_policy
from rl_train.nets.stochastic import StochasticActor
from rl_train.nets.targets import make_target, polyak_update
from rl_train.replay.buffer import ReplayBuffer
from rl_train.replay.build import add_buffer, add_replay_loader, use_selector
from rl_train.replay.loader import BatchLoader, Stage
from rl_train.replay.selector import Selector
from rl_train.training.callbacks import Callback
from rl_train.wiring.trainer import Trainer
from rl_train.wiring.wiring import Wiring

__all__ = [
    "A2CConfig",
    "A2CLearner",
    "ActionValues",
    "Actor",
    "AlgoConfig",
    "BCConfig",
    "BCLearner",
    "BCOConfig",
    "BCOLearner",
    "Batch",
    "BatchLoader",
    "C51Config",
    "C51Learner",
    "CPPOConfig",
    "CPPOLearner",
    "Callback",
    "Clock",
    "Columns",
    "Count",
    "Critic",
    "Critics",
    "CrossQConfig",
    "CrossQLearner",
    "Curriculum",
    "DQNConfig",
    "DQNLearner",
    "DeterministicActor",
    "Explore",
    "Fraction",
    "GaussianActor",
    "IQLConfig",
    "IQLLearner",
    "Learner",
    "Mlp",
    "MuZeroConfig",
    "MuZeroLearner",
    "NetworkConfig",
    "NonNegative",
    "OffPolicyConfig",
    "PPOConfig",
    "PPOLearner",
    "Part",
    "PerRound",
    "PerStep",
    "Policy",
    "PolicyOutput",
    "Positive",
    "ReplayBuffer",
    "SACConfig",
    "SACLearner",
    "SarsaConfig",
    "SarsaLearner",
    "Selector",
    "SquashedGaussianActor",
    "Stage",
    "Start",
    "Stateful",
    "StochasticActor",
    "TD3BCConfig",
    "TD3BCLearner",
    "TD3Config",
    "TD3Learner",
    "TD7Config",
    "TD7Learner",
    "TQCConfig",
    "TQCLearner",
    "TRPOConfig",
    "TRPOLearner",
    "TimeStep",
    "Trainer",
    "Transform",
    "UVDConfig",
    "UVDLearner",
    "Update",
    "VDIConfig",
    "VDILearner",
    "VMPOConfig",
    "VMPOLearner",
    "VTraceConfig",
    "VTraceLearner",
    "Wiring",
    "add_buffer",
    "add_replay_loader",
    "make_optimiser",
    "make_policy",
    "make_target",
    "polyak_update",
    "register_policy",
    "train_from_replay",
    "use_selector",
]
