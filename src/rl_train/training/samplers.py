"""Opening the sampler that a run's settings ask for."""

import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

import torch

from rl_train.config.checked import Config
from rl_train.config.run_config import RaySamplerConfig, WorkerConfig
from rl_train.core.errors import InputError, RunError, describe
from rl_train.nets.policy import Policy
from rl_train.sampling import ray_cluster
from rl_train.sampling.collector import CollectorSpec
from rl_train.sampling.groups import Groups, Link, LocalLink
from rl_train.sampling.lagged import LaggedSampler
from rl_train.sampling.likeness import Likeness, own_modules
from rl_train.sampling.process_link import ProcessLink
from rl_train.sampling.sampler import IdleSampler, InlineSampler, Sampler
from rl_train.sampling.vector import VectorSampler
from rl_train.training import plan
from rl_train.training.run import Run
from rl_train.training.spare_workers import SpareWorkers

STAYING_HERE = (
    "Collecting in the learner's process, which is slower and learns the same, because a worker "
    "cannot: %s"
)

log = logging.getLogger(__name__)


@contextmanager
def open_sampler(
    config: Config, run: Run, workers: SpareWorkers | None = None
) -> Iterator[Sampler]:
    """Without `workers`, `sampler=auto` stays in this process."""
    task, settings, workers = run.task, config.sampler, workers or SpareWorkers(cores=0)
    keeps_info = task.goals is not None and task.goals.reads_info
    columns = task.has_cost, keeps_info, run.curriculum is not None
    stall_limit = getattr(run.curriculum, "stall_limit", None)  # a user's own has none
    spec = CollectorSpec(config.env, task.spec.to_json(), run.seed, *columns, stall_limit)
    with ExitStack() as stack:
        sampler: Sampler
        here = [stack.enter_context(closing(LocalLink()))]
        if not run.rounds.collects:
            workers.close()
            sampler = IdleSampler()
        elif isinstance(settings, WorkerConfig):
            links = _required_links(settings, config.env.num_envs, stack)
            alike = _has_same_task(config, run, links[0])
            groups = Groups(spec, run.behaviour, len(links), links if alike else here)
            sampler = LaggedSampler(groups, run.curriculum, run.rounds.length)
        elif plan.lags(config) and not run.policy.plans:
            groups = _best_groups(config, run, spec, workers, here)
            sampler = LaggedSampler(groups, run.curriculum, run.rounds.length, plan.LAG_FROM_STEP)
        else:
            workers.close()
            sampler = (
                VectorSampler(spec, run.behaviour)
                if config.env.vector
                else InlineSampler(spec, run.behaviour, run.curriculum)
            )
        yield stack.enter_context(closing(sampler))


def _required_links(settings: WorkerConfig, envs: int, stack: ExitStack) -> list[Link]:
    if (count := settings.workers) > envs:
        raise InputError(f"sampler.workers={count} needs at least env.num_envs={count}.")
    link: type[Link] = ProcessLink
    if isinstance(settings, RaySamplerConfig):
        stack.enter_context(ray_cluster.connect(settings.address))
        from rl_train.sampling.ray_link import RayLink

        link = RayLink
    return [stack.enter_context(closing(link())) for _ in range(count)]


def _has_same_task(config: Config, run: Run, link: Link) -> bool:
    """Workers that the settings ask for are used, unless they are seen to have another task."""
    link.send("likeness", sys.path, config.env, run.seed, run.task.spec.to_json())
    if changed := link.receive().changed(run.task):
        log.warning(STAYING_HERE, _unknown_to_workers(changed))
    return not changed


def _best_groups(
    config: Config, run: Run, spec: CollectorSpec, workers: SpareWorkers, here: list[LocalLink]
) -> Groups:
    count = plan.env_groups(config)
    busy_cores = torch.get_num_threads() if run.device.where.type == "cpu" else 1
    try:
        if links := workers.resize(config, busy_cores):
            _require_same_in_workers(config, run, links)
            groups = Groups(spec, run.behaviour, count, links, flush_denormal=True)
            run.hooks.notes.append(f"collecting in {len(links)} worker{'s' * (len(links) > 1)}")
            return groups
    except Exception as error:  # pickling may raise anything, and a real fault will show again
        workers.close()
        log.warning(STAYING_HERE, describe(error))
    return Groups(spec, run.behaviour, count, here)


def _require_same_in_workers(config: Config, run: Run, links: list[ProcessLink]) -> None:
    """A worker imports afresh, so it knows nothing that the caller's program has changed."""
    for part in run.behaviour.modules():
        if isinstance(part, Policy) and not type(part).__module__.startswith("rl_train."):
            raise RunError(f"{type(part).__name__} may act on more than the weights that are sent.")
    if run.task.irreproducibility:
        raise RunError("The environment does not repeat its episodes, so no copy can be checked.")
    found: list[Likeness] = [link.receive() for link in links]
    if changed := found[0].changed(run.task):
        raise RunError(_unknown_to_workers(changed))
    if any(likeness.fingerprint != run.task.fingerprint() for likeness in found):
        raise RunError("The environment behaves differently in a new process.")
    if (theirs := found[0].own_modules) and (config.run.callbacks or own_modules() - theirs):
        raise RunError(
            f"Your program may change {', '.join(sorted(theirs))} in ways that do not show. If it "
            "does not, sampler=process uses a worker."
        )


def _unknown_to_workers(changed: list[str]) -> str:
    return f"This process has changed {', '.join(changed[:3])}. Pass such values in env.kwargs."
