"""Background work: analysing what changed, indexing folders and polling the disk.

All of it runs on the event loop in short steps, and the dispatcher gets a turn between them.
"""

import asyncio
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module

from merge_core.base.words import printable
from merge_core.db.database import QueryKey, is_content_query, is_real_path_query
from merge_core.model.analysis import Root
from merge_core.secrets.search import compile_patterns
from merge_core.workspace.tracker import RootTracker
from merge_ls.lsp.client import Client, Progress
from merge_ls.lsp.dispatcher import Dispatcher
from merge_ls.lsp.preview_documents import PreviewDocuments
from merge_ls.lsp.publisher import Publisher

_STEP_SECONDS = 0.004
_HINT_REFRESH_SECONDS = 0.15
# After an edit, the other files' diagnostics give way to the requests that an editor sends about the edited one.
_OTHER_FILES_DELAY_SECONDS = 0.004
_TYPING_PAUSE_SECONDS = 0.15
_POLL_SECONDS = 1.0
_POLL_IDLE_FACTOR = 15  # After each poll, the poller sleeps for at least this many times the CPU time that it took.
_POLL_BATCH_SIZE = 50
_MAX_ROOTS_PER_EDIT = 4  # Further readers of an edited file are left to the sweep, which yields between roots.


def _restarted(timer: asyncio.TimerHandle | None, seconds: float, call: Callable[[], object]) -> asyncio.TimerHandle:
    if timer:
        timer.cancel()
    return asyncio.get_running_loop().call_later(seconds, call)


class Scheduler:
    def __init__(
        self,
        client: Client,
        dispatcher: Dispatcher,
        tracker: RootTracker,
        publisher: Publisher,
        previews: PreviewDocuments,
    ) -> None:
        self._client = client
        self._dispatcher = dispatcher
        self._tracker = tracker
        self._session = tracker.session
        self._publisher = publisher
        self._previews = previews
        self._progress = Progress(client)
        self._sweep_requested = asyncio.Event()
        self._tasks: list[asyncio.Task[None]] = []
        self._skipped_files: set[str] = set()
        self._hint_refresh: asyncio.TimerHandle | None = None
        self._other_files_delay: asyncio.TimerHandle | None = None
        self._typing_pause: asyncio.TimerHandle | None = None
        self._edited_roots: set[Root] = set()
        # While either of these is true, there may be roots that have not been found or analysed yet.
        self._disk_changed = False
        self._indexing = False

    def start(self) -> None:
        """Request a sweep, after starting the background work if this is the first call."""
        if not self._tasks:
            # Resolving links costs several times as much as checking contents, so each poll has its own pace.
            contents = partial(self._poll_inputs, is_content_query)
            links = partial(self._poll_inputs, is_real_path_query)
            polls = [self._poll_forever(contents), self._poll_forever(links), self._poll_forever(self._poll_folders)]
            self._tasks = [asyncio.create_task(loop) for loop in (self._sweep_forever(), self._warm_up(), *polls)]
            self._dispatcher.is_indexed = self._is_indexed
        self.request_sweep()

    def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        for timer in filter(None, (self._hint_refresh, self._other_files_delay, self._typing_pause)):
            timer.cancel()

    def request_sweep(self) -> None:
        """Have every root brought up to date and its diagnostics published, as soon as the user is not typing."""
        if self._typing_pause is None:
            self._sweep_requested.set()

    def _refresh_edited_roots(self) -> None:
        """Read the other files of the edited roots again, as an editor may not have reported a change to them."""
        self._session.workspace.refresh(self._edited_roots, transitively=False)
        self._edited_roots.clear()

    def _end_typing(self) -> None:
        self._typing_pause = None
        self._refresh_edited_roots()
        self.request_sweep()

    def note_edit(self, path: str, is_typing: bool) -> None:
        """Have the roots that read an edited file analysed ahead of all other background work."""
        self._dispatcher.submit(path, partial(self._analyse_edit, path, is_typing))
        if is_typing:
            self._typing_pause = _restarted(self._typing_pause, _TYPING_PAUSE_SECONDS, self._end_typing)
        self.request_sweep()

    def note_disk_change(self) -> None:
        """Request a sweep that workspace-wide requests wait for, because the change may have added a root."""
        self._disk_changed = True
        self.request_sweep()

    def refresh_hints(self) -> None:
        """Have the client request hints and lenses again. By itself it does so only for the file that is edited."""
        self._hint_refresh = _restarted(self._hint_refresh, _HINT_REFRESH_SECONDS, self._client.refresh_hints)

    def _is_indexed(self) -> bool:
        """Return whether all roots are known. A request that has to wait for that does not wait for a pause too."""
        if self._tracker.index.is_current and not self._disk_changed and not self._indexing:
            return True
        self._sweep_requested.set()
        return False

    async def _warm_up(self) -> None:
        """Load what a hover needs after the first diagnostics, so that the first one need not wait for that."""
        await asyncio.sleep(_POLL_SECONDS)
        for load in (compile_patterns, partial(import_module, "merge_core.ide.hover")):
            await self._dispatcher.wait_until_idle()
            load()

    async def _run_steps(self, steps: Iterator[bool | None]) -> float:
        """Run a generator to its end, and return its CPU seconds. It yields False to wait for a cancelled job."""
        await self._dispatcher.wait_until_idle()
        cost = 0.0
        started, cpu_started = time.monotonic(), time.process_time()
        try:
            for finished in steps:
                if finished is False or time.monotonic() - started > _STEP_SECONDS:
                    cost += time.process_time() - cpu_started
                    self._publisher.flush()
                    await self._dispatcher.wait_until_idle()
                    started, cpu_started = time.monotonic(), time.process_time()
            self._publisher.flush()
        except Exception as error:
            self._client.log_crash(error, "background work")
        return cost + time.process_time() - cpu_started

    def _analyse_edit(self, path: str, is_typing: bool) -> None:
        self._publisher.free_outdated()  # Edits in quick succession would otherwise hold three trees at once.
        roots = self._tracker.roots_of(path)[:_MAX_ROOTS_PER_EDIT]
        self._edited_roots.update(roots)
        if not is_typing:
            self._refresh_edited_roots()
        for root in roots:
            self._update_root(root, path, is_typing)
        analyses = self._publisher.analyses
        if any(root in analyses and path in analyses[root].documents for root in roots):
            self._publisher.publish_edited(path)
        self._other_files_delay = _restarted(self._other_files_delay, _OTHER_FILES_DELAY_SECONDS, self._publisher.flush)

    async def _sweep_forever(self) -> None:
        while True:
            await self._sweep_requested.wait()
            self._sweep_requested.clear()
            self._indexing, self._disk_changed = self._disk_changed, False
            await self._run_steps(self._sweep())
            self._progress.end()
            self._indexing = False
            self._dispatcher.resume_deferred()

    def _sweep(self) -> Iterator[bool]:
        tracker, run = self._tracker, self._dispatcher.run_or_queue
        started = time.monotonic()
        while True:
            is_searching = not tracker.index.is_current
            if is_searching:
                self._indexing = True
                tracker.invalidate_file_roots()
            while not tracker.index.is_current:
                self._progress.report(started, "Looking for configuration", None)
                yield run(tracker.index.scan_next_folder)
            yield run(tracker.update_roots)
            roots = list(self._session.roots)
            for done, root in enumerate(roots):
                if is_searching and root not in self._publisher.analyses:
                    self._progress.report(started, f"{done + 1} of {len(roots)}", 100 * done // len(roots))
                yield run(partial(self._update_root, root))
            # Which roots read the open files is known only once they have been analysed.
            yield run(tracker.resolve_pending_files)
            if tracker.index.is_current:
                yield run(tracker.update_roots)
            if self._session.roots.keys() <= set(roots):
                break
        for root in self._publisher.analyses.keys() - self._session.roots.keys():
            self._update_root(root)
        self._log_skipped_files()

    def _log_skipped_files(self) -> None:
        """Say once for each open file that nothing reads it, which explains why it gets no help."""
        readers = self._session.workspace.known_readers
        skipped = {path for path in self._tracker.open_files if self._session.roots.keys().isdisjoint(readers(path))}
        for path in sorted(skipped - self._skipped_files):
            self._client.log(f"Skipped {printable(path)}, which is part of nothing that merge-ls knows.")
        self._skipped_files = skipped

    def _update_root(self, root: Root, edited: str | None = None, is_typing: bool = False) -> None:
        workspace, analysis = self._session.workspace, None
        if root in self._session.roots:
            try:
                analysis = workspace.preliminary_analysis(root) if is_typing else workspace.analysis(root)
            except Exception as error:  # The root's old diagnostics are stale, so they are withdrawn even then.
                self._client.log_crash(error, root.path)
        if self._publisher.set_analysis(root, analysis):
            self._previews.refresh(root)
            if analysis and any(path != edited and path in self._tracker.open_files for path in analysis.documents):
                self.refresh_hints()

    async def _poll_forever(self, poll: Callable[[], Iterator[None]]) -> None:
        """Repeat a poll. Editors report no changes outside their folders, and some report none at all."""
        cost = 0.0
        while True:
            await asyncio.sleep(max(_POLL_SECONDS, _POLL_IDLE_FACTOR * cost))
            while self._typing_pause:  # A poll would hold up the next keystroke.
                await asyncio.sleep(_TYPING_PAUSE_SECONDS)
            cost = await self._run_steps(poll())

    def _poll_inputs(self, is_wanted: Callable[[QueryKey], bool]) -> Iterator[None]:
        """Check the paths that the roots have read or tried to read. Unrelated files cost nothing here."""
        keys = list(filter(is_wanted, self._tracker.evict_unused_queries()))
        changed = False
        for start in range(0, len(keys), _POLL_BATCH_SIZE):
            changed |= self._session.workspace.db.refresh(keys[start : start + _POLL_BATCH_SIZE])
            yield
        if changed:
            self._tracker.invalidate_file_roots()
            self.note_disk_change()

    def _poll_folders(self) -> Iterator[None]:
        if self._tracker.index.is_current:
            yield from self._tracker.index.poll()
        if not self._tracker.index.is_current:
            self.request_sweep()
