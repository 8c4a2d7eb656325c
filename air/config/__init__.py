"""The config: read, merged over the defaults, checked, and turned into typed settings."""

from air.config._read import check_yaml, read_config
from air.config._resolve import DEFAULTS, HOME, Config, resolve, with_defaults
from air.config._settings import Settings

__all__ = ["DEFAULTS", "HOME", "Config", "Settings", "check_yaml", "read_config", "resolve", "with_defaults"]
