"""Faults of a task's rewards, actions and endings. Each rule is named for its code."""

import numpy as np

from rl_train.findings.evidence import CLEARLY, Evidence
from rl_train.findings.tallies import Sample
from rl_train.system.text import figure

EARLY = 0.08  # of the budget: when a run's experience begins to count
MIN_COMPARED_STEPS = 100
MAX_SHORT_LIMIT = 5
MIN_GROUP = 10  # episodes on each side of a comparison


def actions_have_no_effect(e: Evidence) -> str | None:
    if (steps := e.baseline.unaffected_steps) < MIN_COMPARED_STEPS or e.is_learning:
        return None
    return (
        f"From the same seeds, random actions and idle ones gave the very same observations and "
        f"rewards in all of {steps:,} steps. Check that step() passes the action to the "
        "simulator, and that the simulator advances."
    )


def episodes_too_short(e: Evidence) -> str | None:
    lengths = e.seen.episodes["length"]
    if len(lengths) < MIN_GROUP or np.mean(e.successes) > 0.5:
        return None
    longest = int(lengths.max())
    if longest <= MAX_SHORT_LIMIT and not e.seen.terminations:
        return (
            f"All {e.seen.episodes.added:,} episodes were cut off by step {longest}, which leaves "
            "a policy no time to act. Raise the time limit, with env.max_episode_steps."
        )
    if longest == 1 and (e.horizon or 0) > MAX_SHORT_LIMIT:
        return (
            f"All {e.seen.episodes.added:,} episodes ended at their first step, of {e.horizon:,} "
            "allowed. Check what step() returns as `terminated`, and the state that reset() leaves."
        )
    return None


def constant_reward(e: Evidence) -> str | None:
    low, high = e.seen.rewards
    lengths = e.seen.episodes["length"]
    if low != high or (low and e.seen.terminations and len(set(lengths)) > 1):
        return None  # in the second case, an episode's length is the signal
    if e.goals is not None and e.goals.reward_there != e.goals.reward_away:
        return None  # hindsight finds the other reward
    # A cost of time is constant until the way out is found, which takes longer.
    if not e.has_tried(0.5 if low < 0 else EARLY) or (e.run and e.run.has_other_signal):
        return None
    return (
        f"Each of {e.seen.steps:,} steps paid {low:g}, so no action looks better than another. "
        "Check the reward. If it is meant to be this rare, add a term for progress, demos= or "
        "bonus=rnd."
    )


def solved_by_idling(e: Evidence) -> str | None:
    if (idle := e.baseline.idle) is None or len(idle) < 5 or not (idle["success"] == 1).all():
        return None
    return (
        f"An idle policy succeeded in all {len(idle)} of its episodes, so the success rate "
        "measures nothing. Check the test of success, and that episodes start away from the goal."
    )


def success_pays_less(e: Evidence) -> str | None:
    if e.goals is not None and e.goals.reward_there < e.goals.reward_away:
        return (
            f"compute_reward pays {figure(e.goals.reward_there)} at the goal and "
            f"{figure(e.goals.reward_away)} away from it. Check its sign."
        )
    won, lost = (Sample.of(e.seen.episodes["return"][e.successes == flag]) for flag in (1, 0))
    if e.run and (e.run.has_curriculum or e.run.has_other_signal):
        return None
    if not e.has_tried(EARLY) or not lost.size >= won.size >= MIN_GROUP:
        return None
    if not lost.exceeds(won, 2 * CLEARLY):
        return None
    return (
        f"{won.size} episodes that succeeded returned {figure(won.mean)} on average, and "
        f"{lost.size} that failed {figure(lost.mean)}. Check the reward's sign. If success ends "
        "the episode, pay it more than the steps that it gives up."
    )


def ending_early_pays(e: Evidence) -> str | None:
    seen, run = e.seen, e.run
    if run and (run.has_curriculum or run.has_other_signal or run.absorbs_failures):
        return None
    failed = e.successes != 1
    endings = seen.terminations / max(seen.episodes.added, 1) - np.sum(~failed) / max(
        len(failed), 1
    )
    # Where any step pays, a better policy may gain by going on.
    if not e.has_tried(EARLY) or seen.rewards[1] > 0 or endings < 0.25:
        return None
    lengths, returns = (seen.episodes[column][failed] for column in ("length", "return"))
    if len(lengths) < 2 * MIN_GROUP or not _endings_are_failures(e):
        return None
    is_short = lengths < lengths.mean()
    short, long = Sample.of(returns[is_short]), Sample.of(returns[~is_short])
    if not short.exceeds(long, CLEARLY):
        return None
    return (
        f"No step pays more than {seen.rewards[1]:.3g}, so failing soon is the best strategy: "
        f"episodes of {figure(lengths[is_short].mean())} steps returned {figure(short.mean)} on "
        f"average, and those of {figure(lengths[~is_short].mean())} steps {figure(long.mean)}. Add "
        "a bonus for each step survived, or a penalty for ending. If ending is the aim, set "
        'info["is_success"].'
    )


def _endings_are_failures(e: Evidence) -> bool:
    """A task that is to be finished quickly has the same rewards, and may not report success."""
    if not np.isnan(e.successes).all():
        return True
    seen, best = e.seen, e.seen.rewards[1]
    usual = seen.episodes["return"].sum() / seen.episodes["length"].sum()
    if best > usual / 2:  # the reward tells good states from bad ones
        return bool(seen.last_rewards / seen.terminations < (usual + best) / 2)
    # What befalls an idle policy every time, and soon, is no achievement.
    idle = e.baseline.idle
    return idle is not None and len(idle) >= 5 and idle["length"].max() < (e.horizon or 0) / 2
