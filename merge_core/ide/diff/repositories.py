"""The review of all that an editor has open, which may lie in several repositories."""

import os
from collections.abc import Sequence
from functools import cache

from merge_core.base.errors import UsageError
from merge_core.db.revision import Revision
from merge_core.ide.diff.changes import Review
from merge_core.ide.diff.review import Reviewer
from merge_core.workspace.session import Session
from merge_core.workspace.workspace import Workspace


def reviewer_for(new: Workspace, revision: Revision) -> Reviewer:
    changes_at = cache(lambda path: list(revision.changes_at(path)))
    return Reviewer(Workspace(new.settings, revision), new, changes_at)


def review_session(session: Session, folders: Sequence[str], against: str) -> tuple[list[Review], list[str]]:
    """The reviews, and why some of the images and profiles have none. If that is all of them, it is raised."""
    new = session.workspace
    homes = {analysis.root: analysis.folder for analysis in session.everything()}
    revisions: list[Revision] = []
    faults: dict[str, str] = {}
    # A folder that is in no repository may hold some.
    for folder in dict.fromkeys([*folders, *homes.values()]):
        if not any(_lies_in(folder, revision.top) for revision in revisions):
            try:
                revisions.append(Revision(folder, against, new.source))
            except UsageError as error:
                faults[folder] = str(error)
    if not revisions:
        raise UsageError(next(iter(faults.values()), "no folder is open, and no file of an image or a profile"))
    reviews = []
    for revision in sorted(revisions, key=lambda revision: revision.top, reverse=True):  # the inner of two first
        reviewer = reviewer_for(new, revision)
        roots = [root for root, home in homes.items() if _lies_in(home, revision.top)]
        homes = {root: home for root, home in homes.items() if not _lies_in(home, revision.top)}
        # What has been deleted since is a change too.
        for folder in [folder for folder in folders if _lies_in(folder, revision.top)]:
            roots += reviewer.old.roots_under(folder)
        reviews += reviewer.reviews(roots)
    reviews.sort(key=lambda review: review.analysis.root.path)
    return reviews, list(dict.fromkeys(faults[home] for home in homes.values() if home in faults))


def _lies_in(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))
