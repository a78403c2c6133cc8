"""A peer's default SAC on a task of the suite, in the CPU time that our own run took.

Runs in the peers' environment. Give it one core, as ours had, for example by `taskset -c 0`.
"""

import argparse
import importlib
import json
import time
from pathlib import Path
from statistics import mean, median

import gymnasium as gym

RESULTS = Path(__file__).resolve().parents[2] / "docs" / "results"
TASKS = {"half_cheetah": "HalfCheetah", "hopper": "Hopper", "walker2d": "Walker2d", "ant": "Ant"}
STEPS_BETWEEN_LOOKS, EPISODES, SCORING_SEED = 200, 10, 1_000_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", choices=["stable_baselines3", "sbx"])
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("--seed", type=int, default=21)
    args = parser.parse_args()
    ours = json.loads((RESULTS / f"suite_{args.task}.json").read_text())["runs"]
    seconds = median(run["cpu_seconds"] for run in ours)

    env = gym.make(f"{TASKS[args.task]}-v5")
    model = importlib.import_module(args.library).SAC("MlpPolicy", env, seed=args.seed)
    while time.process_time() < seconds:  # start-up and compiling count, on our side too
        model.learn(STEPS_BETWEEN_LOOKS, reset_num_timesteps=False)

    def play(seed: int) -> float:
        observation, total, ended = env.reset(seed=seed)[0], 0.0, False
        while not ended:
            action, _ = model.predict(observation, deterministic=True)
            observation, reward, *endings, _ = env.step(action)
            total, ended = total + float(reward), any(endings)
        return total

    score = mean(play(SCORING_SEED + episode) for episode in range(EPISODES))
    outcome = {"seconds": seconds, "steps": model.num_timesteps, "return": round(score)}
    print(json.dumps(vars(args) | outcome))


if __name__ == "__main__":
    main()
