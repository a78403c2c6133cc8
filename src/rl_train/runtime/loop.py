"""The one training loop."""

from rl_train.assembly import Assembly
from rl_train.core.errors import Interrupted
from rl_train.runtime.recorder import Recorder
from rl_train.runtime.sampler import Sampler
from rl_train.runtime.signals import StopRequest


def train(run: Assembly, sampler: Sampler, recorder: Recorder, stop: StopRequest) -> None:
    clock, envs = run.clock, run.store.envs
    while not recorder.run_is_over:
        length = min(run.round_length, -(-(clock.budget - clock.steps) // envs))
        whole_round = length == run.round_length
        if not whole_round:
            # A longer budget would not cut this round short, so an extension resumes from here.
            recorder.checkpoint()

        with recorder.timing("sample"):
            rollout = sampler.collect(length, clock)
        with recorder.timing("learn"):
            clock.steps += length * envs
            clock.rounds += 1
            if rollout.columns:
                arrival = run.store.add(rollout.columns)
                for listener in run.listeners:
                    listener(arrival)
            for job in run.jobs.values():
                job.catch_up(clock)

        recorder.after_round([episode for _, episode in rollout.episodes], length * envs)
        if whole_round and (recorder.checkpoint_is_due or stop.signal):
            recorder.checkpoint()
        if stop.signal and not recorder.run_is_over:
            recorder.save_latest_policy()
            message = f"Interrupted at step {clock.steps:,}. Continue with resume={recorder.folder}"
            raise Interrupted(stop.signal, message)
