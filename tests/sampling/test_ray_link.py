import sys
import weakref
from unittest.mock import Mock

import pytest

from rl_train.system.stuck import Waits

ray_link = pytest.importorskip("rl_train.sampling.ray_link")


def test_a_closed_link_leaves_the_watcher_none_of_rays_handles(monkeypatch):
    """Ray exits the process if the watcher's thread frees one while Ray shuts down."""
    waits = Waits()

    class Handle:
        def remote(self, *_):
            return Handle()

        call = property(lambda self: self)

    def get(answer):
        waits.look(sys._getframe(), 0.25, signalled=False)

    ray = Mock(get=get, kill=lambda _: None, remote=lambda **_: lambda _: Handle())
    monkeypatch.setattr(ray_link, "ray", ray)
    link = ray_link.RayLink()
    link.send("collect")
    handles = weakref.ref(link.actor), weakref.ref(link.answer)
    link.receive()
    link.close()
    assert waits.call.who == "A sampler worker"
    assert [handle() for handle in handles] == [None, None]
