"""An actor whose tanh is saturated in every state gets no gradient from its critic."""

import pytest
import torch
from support import SMALL, assembled, fill, write_random_demos


@pytest.mark.parametrize("algo", ["td3", "td7", "vdi demos=demos.npz"])
@pytest.mark.parametrize(("penalty", "recovers"), [(0, False), (0.001, True)])
def test_the_output_penalty_frees_a_saturated_actor(algo, penalty, recovers):
    write_random_demos("Pendulum-v1")
    settings = f"algo={algo} env=Pendulum algo.lr=0.03 algo.policy_delay=1 algo.critic_warmup=0"
    with assembled(SMALL, settings, f"steps=500 algo.output_penalty={penalty}") as (run, sampler):
        fill(run, sampler, 100)
        trainer, actor = run.trainers["algo"], run.policy
        batches = list(trainer.loader.batches(80))
        x = actor.inputs(batches[0]["obs"])
        # Of all weights, only the output's bias moves every output one for one.
        actor.network.forward(x).mean().backward()
        for weights in actor.network.parameters():
            if weights.grad is not None:
                weights.data[torch.isclose(weights.grad, torch.ones(()))] = 20
        actor.zero_grad()
        assert (actor.best(x) == 1).all()
        for batch in batches:
            trainer.learner.prepare()
            trainer.learner.update(batch, run.clock)
        assert (actor.best(x) < 0.999).any() == recovers


@pytest.mark.parametrize("algo", ["td3", "td7", "vdi demos=demos.npz"])
@pytest.mark.parametrize("penalty", [0, 0.001])
def test_an_actor_is_trained_through_its_own_best_action(algo, penalty):
    write_random_demos("Pendulum-v1")
    settings = f"algo={algo} env=Pendulum algo.policy_delay=1 algo.critic_warmup=0"
    with assembled(SMALL, settings, f"steps=500 algo.output_penalty={penalty}") as (run, sampler):
        fill(run, sampler, 100)
        trainer, gradients = run.trainers["algo"], []

        class Gentle(type(trainer.learner.actor)):
            def best(self, x):
                action = 0.5 * super().best(x)
                if action.requires_grad:
                    action.register_hook(gradients.append)
                return action

        trainer.learner.actor.__class__ = Gentle
        trainer.learner.prepare()
        trainer.learner.update(next(iter(trainer.loader.batches(1))), run.clock)
        assert len(gradients) == 1
        assert gradients[0].abs().sum() > 0
