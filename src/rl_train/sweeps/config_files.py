"""A sweep composes jobs as it goes, from the user's config files as they were at its start."""

import dataclasses
import json
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from rl_train.config.compose import Composed, Composer
from rl_train.config.yaml_files import SUFFIXES

PLACES = ("*", "*/*", "*/*/*")  # as deep as presets/RECIPE/FILE


class ConfigFiles:
    def __init__(self, config_dir: Path | None) -> None:
        self._composer = Composer(config_dir)
        self.folder = self._composer.config_dir
        self._contents = self._read()
        self._copy: tempfile.TemporaryDirectory[str] | None = None

    @property
    def composer(self) -> Composer:
        """Reads a copy only once a file has changed, so that messages name the user's own."""
        if self._copy is None and self._read() != self._contents:
            self._copy = tempfile.TemporaryDirectory()
            for name, content in self._contents.items():
                Path(self._copy.name, name).parent.mkdir(parents=True, exist_ok=True)
                Path(self._copy.name, name).write_bytes(content)
            self._composer = Composer(self._copy.name)
        return self._composer

    def compose(self, overrides: Sequence[str]) -> Composed:
        job = self.composer.compose(overrides)
        if self._copy is None:
            return job
        # The job imports its modules from the real folder, also when it is resumed.
        copy, real = (json.dumps(str(folder)) for folder in (job.config_dir, self.folder))
        hydra = json.loads(json.dumps(job.hydra).replace(copy, real))
        return dataclasses.replace(job, hydra=hydra, config_dir=self.folder)

    def _read(self) -> dict[Path, bytes]:
        if self.folder is None:
            return {}
        contents = {}
        for path in (path for place in PLACES for path in self.folder.glob(f"{place}.y*ml")):
            with suppress(OSError):  # composing says so, if the file is needed
                if path.suffix in SUFFIXES:
                    contents[path.relative_to(self.folder)] = path.read_bytes()
        return contents
