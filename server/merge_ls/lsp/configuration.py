"""Applies the user's settings: those that the client sends for the whole window, and those of each folder."""

import asyncio
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from lsprotocol import types

from merge_core.workspace.tracker import RootTracker
from merge_ls.lsp.client import Client
from merge_ls.lsp.dispatcher import Dispatcher
from merge_ls.lsp.options import SECTION, read_settings
from merge_ls.lsp.scheduler import Scheduler
from merge_ls.lsp.uri_map import UriMap

_ANSWER_SECONDS = 2.0  # A client that takes longer is served with the settings that are known.


class Configuration:
    def __init__(
        self, client: Client, uri_map: UriMap, tracker: RootTracker, dispatcher: Dispatcher, scheduler: Scheduler
    ) -> None:
        self._client = client
        self._uri_map = uri_map
        self._tracker = tracker
        self._dispatcher = dispatcher
        self._scheduler = scheduler
        self._warned: set[str] = set()

    def update(self, given: Any) -> None:
        self._warned.clear()
        self._tracker.configure(replace(self._tracker.settings, **self._read(given)))

    def _read(self, given: Any) -> dict[str, Any]:
        changes, warnings = read_settings(given)
        for warning in warnings:
            if warning not in self._warned:  # Each folder inherits the window's mistakes.
                self._warned.add(warning)
                self._client.show_warning(warning)
        return changes

    def request_folder_settings(self) -> None:
        """Ask for each folder's settings, and then sweep. Meanwhile nothing is analysed with the wrong ones."""
        folders = list(self._tracker.index.workspace_folders)
        if not (folders and self._client.capabilities.has_folder_settings):
            self._scheduler.start()
            return

        def receive(answer: Future[Any]) -> None:
            timeout.cancel()
            if answer.cancelled():  # The server is shutting down.
                return
            if not answer.exception():
                given = zip(folders, answer.result() or (), strict=False)
                self._tracker.configure_folders({folder: self._read(values) for folder, values in given})
            self._resume()

        self._dispatcher.is_paused = True
        timeout = asyncio.get_running_loop().call_later(_ANSWER_SECONDS, self._resume)
        items = [types.ConfigurationItem(self._uri_map.uri(folder), SECTION) for folder in folders]
        self._client.connection.workspace_configuration(types.ConfigurationParams(items)).add_done_callback(receive)

    def _resume(self) -> None:
        self._dispatcher.is_paused = False
        self._dispatcher.resume_deferred()
        self._scheduler.start()
