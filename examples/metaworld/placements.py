"""Meta-World with a new placement for each seed. Its own environments have 50 fixed ones, which a test would repeat."""

from typing import Any

import gymnasium
from metaworld.env_dict import ALL_V3_ENVIRONMENTS


class FreshPlacements(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Draws a placement at each reset, and ends an episode at its first success."""

    def __init__(self, env_name: str, **settings: Any) -> None:
        world = ALL_V3_ENVIRONMENTS[env_name](**settings)
        world.seeded_rand_vec = world._set_task_called = True
        world._freeze_rand_vec = world._partially_observable = False
        del world.sawyer_observation_space  # It was made for a hidden goal.
        super().__init__(world)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        if seed is not None:
            self.env.seed(seed)
        return self.env.reset()

    def step(self, action: Any) -> Any:
        observation, reward, _, truncated, info = self.env.step(action)
        return observation, reward, bool(info["success"]), truncated, info


gymnasium.register("MetaWorld", lambda **settings: FreshPlacements(**settings))
