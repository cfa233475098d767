"""`merge-ls diff` shows what the working tree changes in the merged results."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace

from merge_core.base.errors import UsageError
from merge_core.base.words import printable
from merge_core.db import git
from merge_core.db.revision import Revision
from merge_core.ide.diff.changes import Review
from merge_core.ide.diff.comment import comment
from merge_core.ide.diff.review import Reviewer, reviewer_for
from merge_core.ide.diff.text import nothing_differs, report
from merge_core.model.analysis import Analysis, Root
from merge_core.workspace.reports import ambiguous_names, shown_path
from merge_core.workspace.selection import CellChoice, find_roots
from merge_core.workspace.workspace import Workspace
from merge_ls.cli import arguments
from merge_ls.cli.changes import print_lines, review_json


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_common(parser, "text", "json", "markdown", "slugs")
    arguments.add_paths(parser)
    parser.add_argument(
        "--against", default="HEAD", metavar="REF", help="a git revision, or REF... for its merge base (default: HEAD)"
    )
    parser.add_argument("--exit-zero", action="store_true", help="fail only for errors, and not for differences")


def run(options: Namespace) -> int:
    reviews: list[Review] = []
    not_compared: dict[str, str] = {}
    new, choice = arguments.open_workspace(options), CellChoice.parse(options.select, options.cell)
    roots = _roots_by_reviewer(new, options)
    sides = [(side, own) for reviewer, own in roots.items() for side in (new, reviewer.old)]
    analyses = [analysis for side, own in sides for analysis in side.analyses(own)]
    choice.require_match(analyses)
    for reviewer, own in roots.items():
        reviews += reviewer.reviews(own, choice)
        not_compared |= reviewer.not_compared
    if options.format == "json":
        print(json.dumps([change for review in reviews for change in review_json(review)], indent=2))
    elif options.format == "markdown":
        sys.stdout.write(comment(reviews, options.against, not_compared, shown_path))
    elif options.format == "slugs":
        _print_slugs(reviews, analyses)
    elif reviews:
        print_lines(report(reviews, shown_path))
    else:
        print(nothing_differs(options.against), file=sys.stderr)
    for path, reason in not_compared.items():
        print(f"merge-ls: not compared: {printable(shown_path(path))}: {reason}", file=sys.stderr)
    return int(any(review.has_errors for review in reviews) if options.exit_zero else bool(reviews))


def _roots_by_reviewer(new: Workspace, options: Namespace) -> dict[Reviewer, list[Root]]:
    """Return a reviewer for each repository, with what the paths in it hold now or held at the revision."""
    reviewers: dict[str, Reviewer] = {}
    roots: dict[Reviewer, list[Root]] = {}
    for given in options.paths:
        path = os.path.realpath(given)
        top = git.top_of(path)
        if top not in reviewers:
            reviewers[top] = reviewer_for(new, Revision(top, options.against, new.source))
        reviewer = reviewers[top]
        earlier = reviewer.old.roots_under(path) if options.profile is None else []
        try:
            current = find_roots(new, [given], options.profile, with_dependents=True)
        except UsageError:
            if not earlier:
                raise
            current = []
        roots.setdefault(reviewer, []).extend([*current, *earlier])
        # A whole image may lie where this clone has no files.
        reviewer.not_compared |= reviewer.revision.unreadable_changes(path)
    return roots


def _print_slugs(reviews: list[Review], analyses: list[Analysis]) -> None:
    """Print the slugs to rebuild. Beside those that a tool builds, mere names are left out, as it would refuse them."""
    only_buildable = any(analysis.is_built_by_slug for analysis in analyses)
    ambiguous = set() if only_buildable else ambiguous_names(analyses)
    for review in reviews:
        for notice in review.notices:
            if notice.kind == "error":
                print(f"merge-ls: {printable(f'{review.analysis.name} {notice.message}')}", file=sys.stderr)
        if review.analysis.is_built_by_slug or not only_buildable:
            folder = f"{shown_path(review.analysis.folder)}/" if review.analysis.name in ambiguous else ""
            sys.stdout.writelines(f"{printable(folder + slug)}\n" for slug in review.slugs_to_rebuild())
