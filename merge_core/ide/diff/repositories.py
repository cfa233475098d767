"""The review of all that an editor has open, which may lie in several repositories."""

from collections.abc import Sequence

from merge_core.base.errors import UsageError
from merge_core.db.git_changes import lies_in
from merge_core.db.revision import Revision
from merge_core.ide.diff.changes import Review
from merge_core.ide.diff.review import Reviewer
from merge_core.workspace.session import Session
from merge_core.workspace.workspace import Workspace


def reviewer_for(new: Workspace, revision: Revision) -> Reviewer:
    return Reviewer(Workspace(new.settings, revision), new, revision)


def review_session(session: Session, folders: Sequence[str], against: str) -> tuple[list[Review], list[str]]:
    """Return the reviews, and what could not be compared. If no folder has the revision, the reason is raised."""
    new = session.workspace
    homes = {analysis.root: analysis.folder for analysis in session.everything()}
    revisions: list[Revision] = []
    problems: dict[str, str] = {}
    # A folder that is in no repository may hold some.
    for folder in dict.fromkeys([*folders, *homes.values()]):
        if not any(lies_in(folder, revision.top) for revision in revisions):
            try:
                revisions.append(Revision(folder, against, new.source))
            except UsageError as error:
                problems[folder] = str(error)
    if not revisions:
        raise UsageError(next(iter(problems.values()), "no folder is open, and no file of an image or a profile"))
    reviews = []
    not_compared: dict[str, str] = {}
    for revision in sorted(revisions, key=lambda revision: revision.top, reverse=True):  # the inner of two first
        reviewer = reviewer_for(new, revision)
        roots = [root for root, home in homes.items() if lies_in(home, revision.top)]
        homes = {root: home for root, home in homes.items() if not lies_in(home, revision.top)}
        # What has been deleted since is a change too.
        for folder in [folder for folder in folders if lies_in(folder, revision.top)]:
            roots += reviewer.old.roots_under(folder)
        reviews += reviewer.reviews(roots)
        not_compared |= reviewer.not_compared
    reviews.sort(key=lambda review: review.analysis.root.path)
    reasons = dict.fromkeys(problems[home] for home in homes.values() if home in problems)
    return reviews, [*reasons, *(f"{path} ({reason})" for path, reason in not_compared.items())]
