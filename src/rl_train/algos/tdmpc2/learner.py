"""TD-MPC2's update (Hansen et al. 2024, equations 3 and 4)."""

from collections.abc import Hashable

import torch
from torch import Tensor
from torch.nn import functional

from rl_train.algos.common.networks import input_layout, make_optimiser, place
from rl_train.algos.tdmpc2.config import TDMPC2Config
from rl_train.algos.tdmpc2.planner import LatentPlanner
from rl_train.core.protocols import Batch, Learner, Update
from rl_train.core.schedule import Clock, PerStep
from rl_train.nets.exploration import Exploring
from rl_train.nets.targets import make_target, polyak_update
from rl_train.ops.value_losses import symlog, two_hot_loss
from rl_train.replay.build import add_buffer, add_replay_loader
from rl_train.wiring.trainer import Trainer
from rl_train.wiring.wiring import MAIN, Wiring

SCALE_RATE = 0.01


def discount_for(horizon: int | None) -> float:
    return 0.995 if horizon is None else min(max(1 - 5 / horizon, 0.95), 0.995)


class TDMPC2Learner(Learner):
    saved = (
        "policy",
        "target_critics",
        "encoder_optimiser",
        "model_optimiser",
        "actor_optimiser",
        "value_scale",
        "updates",
    )

    def __init__(self, config: TDMPC2Config, policy: LatentPlanner) -> None:
        self.config, self.policy = config, policy
        self.actor, self.model = policy.actor, policy.model
        self.target_critics = make_target(self.model.critics)
        encoder = [*self.actor.inputs.parameters(), *self.actor.encoder.parameters()]
        self.encoder_optimiser = make_optimiser(
            config, encoder, config.encoder_lr_scale * config.lr
        )
        self.model_optimiser = make_optimiser(config, self.model.parameters())
        self.actor_optimiser = make_optimiser(config, self.actor.mlp.parameters())
        self.value_scale = self.model.atoms.new_ones(())
        self.updates = 0

    @classmethod
    def build(cls, config: TDMPC2Config, run: Wiring) -> None:
        c = config
        gamma = discount_for(run.task.horizon) if c.gamma is None else c.gamma
        heads = {"atoms": c.atoms, "critics": c.critics, "dropout": c.critic_dropout}
        layout = (
            input_layout(c, c.actor, run),
            c.hidden,
            c.state_size,
            heads,
            gamma,
            c.plan.model_dump(),
        )
        mlp = c.model_dump(include={"activation", "init", "output_scale", "norm"})
        run.policy = policy = place(LatentPlanner(run.spec, *layout, **mlp), c, run)
        random_steps = 0 if "pretrained" in run.traits else c.learning_starts
        noise = c.explore.noise(random_steps, run.clock.budget)
        run.behaviour = Exploring(policy, run.spec, noise)
        add_buffer(run, c.round_steps, run.replay_capacity)
        loader = add_replay_loader(run, c.batch_size, window=c.plan.horizon)
        schedule = PerStep(c.updates_per_step, c.learning_starts, pretrains=True)
        run.trainers[MAIN] = Trainer(cls(c, policy), loader, schedule)

    @property
    def names_variants(self) -> bool:
        return True

    def prepare(self) -> Hashable:
        self.updates += 1
        return "update"

    def observe_batch(self, batch: Batch) -> None:
        self.actor.inputs.observe_transitions(batch, self.updates)

    def update(self, batch: Batch, clock: Clock) -> Update:
        """Columns are `[horizon, batch]`."""
        c, actor, model = self.config, self.actor, self.model
        weight = self._weights(batch)

        with torch.no_grad():
            next_z = actor.encode(batch["next_obs"])
            next_action, _ = actor.draw(next_z, torch.randn_like(batch["action"]))
            logits = self.target_critics.forward(torch.cat([next_z, next_action], -1))
            next_q = _random_pair(model.expected(logits)).amin(0)
            target = batch["reward"] + self.policy.gamma * ~batch["terminated"] * next_q

        latents = [actor.encode(batch["obs"][0])]
        for action in batch["action"]:
            latents.append(model.dynamics.forward(torch.cat([latents[-1], action], -1)))
        z = torch.stack(latents)
        z_action = torch.cat([z[:-1], batch["action"]], -1)
        (reward, end), q = model.reward_and_end(z_action), model.critics.forward(z_action)
        ended = batch["terminated"].float()
        terms = {
            "consistency_loss": (z[1:] - next_z).square().mean(-1),
            "reward_loss": two_hot_loss(reward, batch["reward"], model.atoms, symlog),
            "critic_loss": two_hot_loss(q, target, model.atoms, symlog).mean(0),
            "end_loss": functional.binary_cross_entropy_with_logits(end, ended, reduction="none"),
        }
        losses = {name: (weight * term).mean() for name, term in terms.items()}
        loss = c.consistency_weight * losses["consistency_loss"] + losses["end_loss"]
        loss = loss + c.reward_weight * losses["reward_loss"]
        norm = self._step_model(loss + c.value_weight * losses["critic_loss"], clock)

        actor_metrics = self.update_actor(z[:-1].detach(), weight, clock)
        polyak_update(self.target_critics, model.critics, c.tau)
        error = (model.expected(q.detach()) - target).abs().mean(0)
        metrics = {**losses, **actor_metrics, "grad_norm": norm}
        return Update(metrics, write_back={"priority": error})

    def update_actor(self, z: Tensor, weight: Tensor, clock: Clock) -> Batch:
        size = self.policy.spec.action.size
        action, log_prob = self.actor.draw(z, torch.randn_like(z[..., :1].expand(-1, -1, size)))
        logits = self.model.critics.forward(torch.cat([z, action], -1), frozen=True)
        q = _random_pair(self.model.expected(logits)).mean(0)
        with torch.no_grad():  # the range from the 5th to the 95th percentile
            ordered, tail = q[0].sort().values, len(q[0]) // 20
            self.value_scale.lerp_((ordered[-1 - tail] - ordered[tail]).clamp(min=1), SCALE_RATE)
        gain = q / self.value_scale - self.config.entropy_weight * size * log_prob
        loss = -(weight * gain).mean()
        self.actor_optimiser.minimise(loss, clock.progress)
        return {"actor_loss": loss, "q": q, "entropy": -log_prob}

    def reset_targets(self) -> None:
        polyak_update(self.target_critics, self.model.critics, 1.0)

    def _weights(self, batch: Batch) -> Tensor:
        """Of each step of each sequence: 0 past the episode's end."""
        valid = batch["valid"]
        time = torch.arange(len(valid), device=valid.device)[:, None]
        return self.config.rho**time * valid * batch.get("weight", 1.0)

    def _step_model(self, loss: Tensor, clock: Clock) -> Tensor | None:
        encoder, model = self.encoder_optimiser, self.model_optimiser
        parameters, split = encoder.parameters + model.parameters, len(encoder.parameters)
        gradients = torch.autograd.grad(loss, parameters, materialize_grads=True)
        encoder.step(gradients[:split], clock.progress)
        return model.step(gradients[split:], clock.progress)


def _random_pair(values: Tensor) -> Tensor:
    """Two of the critics' `values`."""
    if len(values) == 2:
        return values
    return values.index_select(0, torch.rand(len(values), device=values.device).topk(2).indices)
