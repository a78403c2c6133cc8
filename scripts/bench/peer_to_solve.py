"""Train SBX's TQC+HER on FetchPush with RL Zoo's settings, until 0.9 success or a time cap.

Runs in the peers' environment. Prints one JSON line for each evaluation.
"""

import argparse
import json
import time

STARTED = time.perf_counter()  # start-up counts, on our side too


def main() -> None:
    import gymnasium as gym
    import gymnasium_robotics
    from sb3_contrib.common.wrappers import TimeFeatureWrapper
    from sbx import TQC
    from stable_baselines3 import HerReplayBuffer

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cap", type=float, required=True, help="seconds")
    cap = parser.parse_args().cap

    gym.register_envs(gymnasium_robotics)
    env, eval_env = (TimeFeatureWrapper(gym.make("FetchPush-v4")) for _ in range(2))
    model = TQC(
        "MultiInputPolicy",
        env,
        replay_buffer_class=HerReplayBuffer,
        replay_buffer_kwargs={"n_sampled_goal": 4, "goal_selection_strategy": "future"},
        policy_kwargs={"net_arch": [512, 512, 512], "n_critics": 2},
        batch_size=512,
        gamma=0.98,
        learning_rate=1e-3,
        tau=0.005,
        seed=1,
    )

    def succeeds(seed: int) -> float:
        observation, _ = eval_env.reset(seed=seed)
        truncated = False
        while not truncated:
            action, _ = model.predict(observation, deterministic=True)
            observation, _, _, truncated, info = eval_env.step(action)
        return float(info["is_success"])

    success = 0.0
    while success < 0.9 and time.perf_counter() - STARTED < cap:
        model.learn(2_000, reset_num_timesteps=False)
        success = sum(succeeds(model.num_timesteps + episode) for episode in range(20)) / 20
        seconds = round(time.perf_counter() - STARTED)
        line = {"steps": model.num_timesteps, "seconds": seconds, "success_rate": success}
        print(json.dumps(line), flush=True)


if __name__ == "__main__":
    main()
