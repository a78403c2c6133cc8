"""Resolving a config, but for what its free-form arguments read from environment variables."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from omegaconf import DictConfig, OmegaConf
from omegaconf.resolvers import oc

from rl_train.config.checked import FRONT_END_KEYS, NAMED_GROUPS, bad_setting
from rl_train.config.run_config import RunConfig
from rl_train.config.sources import TARGET, settings_class
from rl_train.core.secrets import LOOKS_LIKE_ONE, is_reference, revealed
from rl_train.core.settings import Settings, is_free_form

NO_DEFAULT: Any = object()
INTERPOLATED = re.compile(r"\$\{\s*\.*([\w-]+)\s*[.\[}]")
SETTINGS = {*RunConfig.model_fields, *NAMED_GROUPS, *FRONT_END_KEYS, "device", "sampler", "hydra"}


def plain(node: Any, resolve: bool = True) -> Any:
    if not OmegaConf.is_config(node):
        return node
    return OmegaConf.to_container(node, resolve=resolve, enum_to_str=True)


def helper_variables(unresolved: dict[str, Any]) -> set[str]:
    """The top-level keys that are no settings, and that some value reads. Others are misspelt."""
    return (unresolved.keys() - SETTINGS) & set(INTERPOLATED.findall(str(unresolved)))


def resolved(cfg: DictConfig, keys: list[str]) -> dict[str, Any]:
    """Those entries of the root, as plain data."""
    tree = {key: plain(cfg[key]) for key in keys}
    if "oc.env" not in str(plain(cfg, resolve=False)):
        return tree
    with _keeping_references():
        for parent, name, key in list(_free_form(tree, RunConfig, "")):
            try:
                kept = plain(OmegaConf.select(cfg, key))
            except Exception:  # some other resolver has choked on a reference
                kept = None
            parent[name] = _checked(kept, parent[name], key, is_whole=True)
    return tree


def _free_form(
    node: dict[str, Any], cls: type[Settings], prefix: str
) -> Iterator[tuple[dict[str, Any], str, str]]:
    """Each one's parent, its name there, and its dotted name."""
    for name, value in node.items():
        declared = cls.model_fields[name].annotation if name in cls.model_fields else None
        if declared is not None and is_free_form(cls, name):
            yield node, name, prefix + name
        elif isinstance(value, dict):
            inner = settings_class(value[TARGET]) if TARGET in value else declared
            if isinstance(inner, type) and issubclass(inner, Settings):
                yield from _free_form(value, inner, f"{prefix}{name}.")


def _checked(kept: Any, real: Any, key: str, is_whole: bool = False) -> Any:
    """`kept`, once it is known that reading it again gives `real`."""
    if isinstance(kept, dict) and isinstance(real, dict):
        return {name: _checked(kept[name], real[name], f"{key}.{name}") for name in real}
    if isinstance(kept, list) and isinstance(real, list):
        return [_checked(*pair, key) for pair in zip(kept, real, strict=True)]
    if is_reference(kept) and kept == real:  # text that its writer has escaped
        return kept.replace(LOOKS_LIKE_ONE, f"\\{LOOKS_LIKE_ONE}")
    if repr(revealed(kept)) != repr(real) or (is_whole and isinstance(real, dict | list)):
        raise bad_setting(
            key,
            f"{key} could not be stored without a value from the environment. Give each entry as "
            "${oc.env:NAME}, alone or within text, or as ${oc.decode:${oc.env:NAME}}.",
        )
    return kept


@contextmanager
def _keeping_references() -> Iterator[None]:
    OmegaConf.register_new_resolver("oc.env", _env, replace=True)
    OmegaConf.register_new_resolver("oc.decode", _decode, replace=True)
    try:
        yield
    finally:
        OmegaConf.register_new_resolver("oc.env", oc.env, replace=True)
        OmegaConf.register_new_resolver("oc.decode", oc.decode, replace=True)


def _env(name: str, default: Any = NO_DEFAULT) -> Any:
    if default is NO_DEFAULT:
        return f"${{oc.env:{name}}}"
    if re.search(r"['\\]|\$\{", str(default)):  # a reference holds only plain text
        return _env(name) if name in os.environ else str(default)
    written = "null" if default is None else f"'{default}'"
    return f"${{oc.env:{name},{written}}}"


def _decode(text: Any, *, _parent_: Any, _node_: Any) -> Any:
    if not is_reference(text):
        return oc.decode(text, _parent_, _node_)
    is_alone = text.startswith("${") and text.endswith("}")
    return f"${{oc.decode:{text}}}" if is_alone else f'${{oc.decode:"{text}"}}'
