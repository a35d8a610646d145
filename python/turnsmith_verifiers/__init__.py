"""verifiers finds an environment only in a top-level package, which its id names."""

from turnsmith.verifiers import EpisodeEnv, EpisodeHarness, EpisodeTaskset

__all__ = ["EpisodeEnv", "EpisodeHarness", "EpisodeTaskset"]
