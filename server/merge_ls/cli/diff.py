"""`merge-ls diff`"""

import json
import os
import sys
from argparse import ArgumentParser, Namespace

from merge_core.base.cells import each
from merge_core.base.errors import UsageError
from merge_core.base.words import printable
from merge_core.db.revision import Revision
from merge_core.ide.diff.changes import Review
from merge_core.ide.diff.comment import comment
from merge_core.ide.diff.repositories import reviewer_for
from merge_core.ide.diff.text import nothing_differs, report
from merge_core.workspace.reports import shown_path
from merge_core.workspace.selection import CellChoice, find_roots
from merge_ls.cli import arguments, scope
from merge_ls.cli.changes import print_lines, review_json


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_scope(parser)
    arguments.add_format(parser, "text", "json", "markdown", "slugs")
    arguments.add_path(parser)
    parser.add_argument(
        "--against", default="HEAD", metavar="REF", help="a git revision, or REF... for its merge base (default: HEAD)"
    )
    parser.add_argument("--exit-zero", action="store_true", help="fail only if an image has errors now")


def run(options: Namespace) -> int:
    reviews = _reviews(options)
    if options.format == "json":
        print(json.dumps([change for review in reviews for change in review_json(review)], indent=2))
    elif options.format == "markdown":
        sys.stdout.write(comment(reviews, options.against, shown_path))
    elif options.format == "slugs":
        _print_slugs(reviews)
    elif reviews:
        print_lines(report(reviews, shown_path))
    else:
        print(nothing_differs(options.against), file=sys.stderr)
    return int(any(review.has_errors for review in reviews) if options.exit_zero else bool(reviews))


def _reviews(options: Namespace) -> list[Review]:
    new, choice = scope.open_workspace(options), CellChoice.parse(options.select, options.cell)
    path = os.path.realpath(options.path)
    reviewer = reviewer_for(new, Revision(path, options.against, new.source))
    # What has been deleted since is a change too.
    roots = reviewer.old.roots_under(path) if options.profile is None else []
    try:
        roots = [*find_roots(new, [options.path], options.profile), *roots]
    except UsageError:
        if not roots:
            raise
    if choice:
        choice.require_match([*new.analyses(roots), *reviewer.old.analyses(roots)])
    return reviewer.reviews(roots, choice)


def _print_slugs(reviews: list[Review]) -> None:
    for review in reviews:
        for notice in review.notices:
            if notice.kind == "error":
                print(f"merge-ls: {printable(f'{review.analysis.name} {notice.message}')}", file=sys.stderr)
        for cell in each(review.to_rebuild):
            sys.stdout.writelines(f"{printable(slug)}\n" for slug in review.analysis.slugs(cell))
