"""Background work: analysing what changed, searching folders and watching the disk.

It all runs on the event loop in small steps, edited files first, so that no request waits for long.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from merge_core.model.analysis import Root
from merge_ls.lsp.progress import Progress

if TYPE_CHECKING:
    from merge_ls.lsp.server import Server

_STEP_SECONDS = 0.004
_REFRESH_SECONDS = 0.15
_POLL_SECONDS = 1.0
_POLL_SHARE = 50  # looking at the disk takes at most one part in so many of the time
_POLL_BATCH = 50


class Scheduler:
    def __init__(self, server: Server) -> None:
        self.server = server
        self._edited: dict[str, None] = {}
        self._wanted = asyncio.Event()
        self._tasks: list[asyncio.Task[None]] = []
        self._refresh: asyncio.TimerHandle | None = None
        self._progress = Progress(server)

    def start(self) -> None:
        self._tasks = self._tasks or [asyncio.create_task(self._work()), asyncio.create_task(self._watch())]
        self.wake()

    def stop(self) -> None:
        for task in self._tasks:
            task.cancel()

    def wake(self, edited: str | None = None) -> None:
        if edited:
            self._edited[edited] = None
        self._wanted.set()

    async def _work(self) -> None:
        while True:
            await self._wanted.wait()
            self._wanted.clear()
            try:
                await self._step_through(self._catch_up())
            except Exception as error:
                self.server.log_crash(error)
            finally:
                self._progress.end()

    async def _step_through(self, steps: Iterator[object]) -> float:
        """Returns the seconds of work."""
        worked, since = 0.0, time.monotonic()
        self._serve_edits()
        for _ in steps:
            if time.monotonic() - since > _STEP_SECONDS:
                worked += time.monotonic() - since
                self.server.publisher.flush()
                # A message takes three turns of the loop from the reading thread to its handler.
                for _ in range(3):
                    await asyncio.sleep(0)
                self._serve_edits()
                since = time.monotonic()
        self.server.publisher.flush()
        return worked + time.monotonic() - since

    def _serve_edits(self) -> None:
        session, edited, self._edited = self.server.session, self._edited, {}
        ours = []
        for path in edited:
            roots = [root for root in session.workspace.known_readers(path) if root in session.roots]
            # A file that every image reads is served by the sweep, which lets requests in between.
            session.workspace.refresh(roots[:4], deeply=False)
            for root in roots[:4]:
                self._update(root, path)
            if any(path in shown.documents for root in roots[:4] if (shown := self.server.publisher.shown.get(root))):
                ours.append(path)
        self.server.publisher.flush(ours)

    def _catch_up(self) -> Iterator[None]:
        session, tracker, started = self.server.session, self.server.tracker, time.monotonic()
        searched = bool(tracker.unsearched)
        for _ in tracker.search() if searched else ():
            self._progress.report(started, "Looking for images and profiles", None)
            yield
        roots = list(session.roots)
        for done, root in enumerate(roots):
            if self._update(root) and searched:
                self._progress.report(started, f"{done + 1} of {len(roots)}", 100 * done // len(roots))
            yield
        if searched:
            tracker.settle()  # only now is it known which roots read the open files
        for root in [root for root in self.server.publisher.shown if root not in session.roots]:
            self._update(root)

    def _update(self, root: Root, edited: str | None = None) -> bool:
        server = self.server
        try:
            analysis = server.session.workspace.analysis(root) if root in server.session.roots else None
        except Exception as error:  # one image's crash must not silence the others
            server.log_crash(error)
            analysis = None
        if not server.publisher.take(root, analysis):
            return False
        server.views.changed(root)
        if analysis and any(path != edited and server.addresses.is_open(path) for path in analysis.documents):
            self.refresh_hints()
        return True

    def refresh_hints(self) -> None:
        """Editors ask again for the file that is typed in, but not for the others that it affects."""
        if self._refresh:
            self._refresh.cancel()
        self._refresh = asyncio.get_running_loop().call_later(_REFRESH_SECONDS, self._ask_for_refresh)

    def _ask_for_refresh(self) -> None:
        if self.server.abilities.refreshes_hints:
            self.server.workspace_inlay_hint_refresh(None)
        if self.server.abilities.refreshes_lenses:
            self.server.workspace_code_lens_refresh(None)

    async def _watch(self) -> None:
        """Editors report nothing outside their folders, and some report nothing at all."""
        pause = _POLL_SECONDS
        while True:
            await asyncio.sleep(pause)
            try:
                pause = max(_POLL_SECONDS, _POLL_SHARE * await self._step_through(self._poll()))
            except Exception as error:
                self.server.log_crash(error)

    def _poll(self) -> Iterator[None]:
        tracker, files = self.server.tracker, self.server.session.workspace.files
        questions, changed = list(tracker.watched()), False
        for start in range(0, len(questions), _POLL_BATCH):
            changed = files.refresh(questions[start : start + _POLL_BATCH]) or changed
            yield
        known = list(self.server.session.roots)
        if not self.server.abilities.watches_files and not tracker.unsearched:
            tracker.unsearched = list(tracker.folders)
            yield from tracker.search()
        elif changed:
            tracker.settle()
        if changed or known != list(self.server.session.roots):
            self.wake()
