"""Background work: analysing what changed, searching folders and watching the disk.

It all runs on the event loop in small steps, edited files first, so that no request waits for long.
"""

import asyncio
import time
from collections.abc import Callable, Iterator

from merge_core.db.queries import Busy, Question, is_about_contents, is_about_links
from merge_core.model.analysis import Root
from merge_core.secrets.search import compile_patterns
from merge_core.workspace.tracker import Tracker
from merge_ls.lsp import collector
from merge_ls.lsp.client import Client
from merge_ls.lsp.inbox import Inbox
from merge_ls.lsp.progress import Progress
from merge_ls.lsp.publisher import Publisher
from merge_ls.lsp.views import Views

_STEP_SECONDS = 0.004
_REFRESH_SECONDS = 0.15
_POLL_SECONDS = 1.0
_POLL_SHARE = 15  # each way of looking at the disk takes at most one part in so many of a CPU
_POLL_BATCH = 50
_ROOTS_AT_ONCE = 4  # the other readers of an edited file are left to the sweep, which lets requests in between


class Scheduler:
    def __init__(self, client: Client, inbox: Inbox, tracker: Tracker, publisher: Publisher, views: Views) -> None:
        self._client = client
        self._inbox = inbox
        self._tracker = tracker
        self._session = tracker.session
        self._publisher = publisher
        self._views = views
        self._progress = Progress(client)
        self._edited: dict[str, None] = {}
        self._wanted = asyncio.Event()
        self._tasks: list[asyncio.Task[None]] = []
        self._refresh: asyncio.TimerHandle | None = None
        # While either holds, there may be roots that have not been found or analysed yet.
        self._disk_changed = False
        self._indexing = False
        inbox.is_indexed = self._is_indexed
        inbox.after_pause = self._serve_edits

    def start(self) -> None:
        if not self._tasks:
            polls = (self._poll_contents, self._poll_links, self._poll_folders)
            loops = (self._work(), self._prepare_hovers(), *map(self._repeat, polls))
            self._tasks = [asyncio.create_task(loop) for loop in loops]
        self.wake()

    def stop(self) -> None:
        for task in self._tasks:
            task.cancel()

    def wake(self, edited: str | None = None) -> None:
        if edited:
            self._edited[edited] = None
        self._wanted.set()

    def wake_for_disk(self) -> None:
        """A change on disk can bring a new root, which requests about the whole workspace must wait for."""
        self._disk_changed = True
        self.wake()

    def _is_indexed(self) -> bool:
        # Before `initialized` nothing runs that could be waited for.
        if not self._tasks:
            return True
        return self._tracker.index.is_current and not self._disk_changed and not self._indexing

    async def _work(self) -> None:
        while True:
            await self._wanted.wait()
            self._wanted.clear()
            self._indexing, self._disk_changed = self._disk_changed, False
            try:
                await self._step_through(self._catch_up())
            except Exception as error:
                self._client.log_crash(error)
            self._progress.end()
            self._indexing = False
            self._inbox.retry()

    async def _prepare_hovers(self) -> None:
        """The patterns that mask secrets take longer to compile than a hover to answer. Diagnostics come first."""
        await asyncio.sleep(_POLL_SECONDS)
        compile_patterns()

    async def _step_through(self, steps: Iterator[None]) -> float:
        """Returns the CPU seconds that the steps took."""
        self._serve_edits()
        cost = 0.0
        since, cpu_since = time.monotonic(), time.process_time()
        for _ in steps:
            if time.monotonic() - since > _STEP_SECONDS:
                cost += time.process_time() - cpu_since
                self._publisher.flush()
                await asyncio.sleep(0)
                self._inbox.serve()
                self._serve_edits()
                since, cpu_since = time.monotonic(), time.process_time()
        self._publisher.flush()
        return cost + time.process_time() - cpu_since

    def _serve_edits(self) -> None:
        for path in list(self._edited):
            # A pause in an earlier turn of this loop may have served it.
            if path not in self._edited:
                continue
            del self._edited[path]
            try:
                with collector.held_back():
                    self._serve_edit(path)
            except Busy:
                self.wake(path)
            except Exception as error:
                self._client.log_crash(error)

    def _serve_edit(self, path: str) -> None:
        with self._inbox.serving_meanwhile():
            roots = self._tracker.roots_of(path)[:_ROOTS_AT_ONCE]
        self._session.workspace.refresh(roots, deeply=False)
        for root in roots:
            self._update(root, path)
        shown = self._publisher.shown
        if any(root in shown and path in shown[root].documents for root in roots):
            self._publisher.flush([path])

    def _catch_up(self) -> Iterator[None]:
        tracker = self._tracker
        started = time.monotonic()
        while True:
            searched = not tracker.index.is_current
            if searched:
                self._indexing = True
                tracker.doubt_places()
            for _ in tracker.index.update():
                self._progress.report(started, "Looking for images and profiles", None)
                yield
            tracker.gather()
            swept = list(self._session.roots)
            for done, root in enumerate(swept):
                if self._update(root) and searched:
                    self._progress.report(started, f"{done + 1} of {len(swept)}", 100 * done // len(swept))
                yield
            # Only now is it known which roots read the open files.
            with self._inbox.serving_meanwhile():
                tracker.place_all()
            if tracker.index.is_current:
                tracker.gather()
            if self._session.roots.keys() <= set(swept):
                break
        for root in self._publisher.shown.keys() - self._session.roots.keys():
            self._update(root)

    def _update(self, root: Root, edited: str | None = None) -> bool:
        """Says whether the root has a new analysis."""
        analysis = None
        if root in self._session.roots:
            try:
                with self._inbox.serving_meanwhile():
                    analysis = self._session.workspace.analysis(root)
            except Exception as error:  # one image's crash must not silence the others
                self._client.log_crash(error)
        if not self._publisher.take(root, analysis):
            return False
        self._views.changed(root)
        if analysis and any(path != edited and self._tracker.is_open(path) for path in analysis.documents):
            self.refresh_hints()
        return True

    def refresh_hints(self) -> None:
        """Editors ask again for the file that is typed in, but not for the others that it affects."""
        if self._refresh:
            self._refresh.cancel()
        self._refresh = asyncio.get_running_loop().call_later(_REFRESH_SECONDS, self._ask_for_refresh)

    def _ask_for_refresh(self) -> None:
        if self._client.abilities.refreshes_hints:
            self._client.connection.workspace_inlay_hint_refresh(None)
        if self._client.abilities.refreshes_lenses:
            self._client.connection.workspace_code_lens_refresh(None)

    async def _repeat(self, poll: Callable[[], Iterator[None]]) -> None:
        """Editors report nothing outside their folders, some only their own changes, and some nothing at all."""
        cost = 0.0
        while True:
            await asyncio.sleep(max(_POLL_SECONDS, _POLL_SHARE * cost))
            try:
                cost = await self._step_through(poll())
            except Exception as error:
                self._client.log_crash(error)

    def _poll_contents(self) -> Iterator[None]:
        """Looks at what the roots in view have read, or tried to. Its cost does not grow with the other files."""
        return self._ask_again([question for question in self._tracker.watched() if is_about_contents(question)])

    def _poll_links(self) -> Iterator[None]:
        """This costs several times as much, so it has a pace of its own."""
        return self._ask_again([question for question in self._tracker.watched() if is_about_links(question)])

    def _ask_again(self, questions: list[Question]) -> Iterator[None]:
        changed = False
        for start in range(0, len(questions), _POLL_BATCH):
            if self._session.workspace.files.refresh(questions[start : start + _POLL_BATCH]):
                changed = True
            yield
        if changed:
            self._tracker.doubt_places()
            self.wake_for_disk()

    def _poll_folders(self) -> Iterator[None]:
        if self._tracker.index.is_current:
            yield from self._tracker.index.look_for_changes()
        if not self._tracker.index.is_current:
            self.wake()
