"""What is put off until it is needed changes no error and no warning, and lets no credential into a message."""

import random

import pytest

from merge_core.analysis import pipeline
from merge_core.analysis.secret_finder import find_secrets
from merge_core.base.codes import is_deferred
from merge_core.model.secrecy import DeferredSecrecy
from merge_core.workspace.workspace import Workspace
from tests.support.secret_workspaces import SecretWorkspace
from tests.support.seeds import seeds

TYPED = ["", "x", ": ", "- ", "\n", "  ", "[", "'", "\n        - ", "$set: ", "${word}", "&a ", "*a"]
USERS = "== image.yaml\nconfig:\n  os:\n    users:\n      - name: root\n        password: "


def described(diagnostics):
    return [
        (found.code, found.span.path, *found.span[1:], found.message, [one.message for one in found.related])
        for found in diagnostics
    ]


@pytest.mark.parametrize("seed", seeds(1, of=12))
def test_after_any_edit_the_diagnostics_are_those_of_an_analysis_that_puts_nothing_off(project, monkeypatch, seed):
    rng, files = random.Random(seed), SecretWorkspace(project, invalid=seed % 2).write(1, 2, 3).files
    workspace, plain = Workspace(), Workspace()
    roots = workspace.roots_under(str(project.root))
    workspace.analyses(roots)
    for _ in range(30):
        name = rng.choice(files)
        path, text = str(project.path(name)), project.text(name)
        start = rng.choice([text.find(": ", rng.randrange(len(text))) + 2, rng.randrange(len(text))])
        edited = text[:start] + rng.choice(TYPED) + text[start + rng.choice([0, 0, 2]) :]
        for one in (workspace, plain):
            one.set_text(path, edited)
        for root in workspace.known_readers(path):
            with monkeypatch.context() as patch:
                patch.setattr(pipeline, "_secrecy_of", find_secrets)
                expected = plain.analyses([root])
            for whole in expected:
                preliminary = workspace.preliminary_analysis(root).diagnostics
                early = [
                    [one for one in side if not is_deferred(one.code, one.severity)]
                    for side in (preliminary, whole.diagnostics)
                ]
                assert described(early[0]) == described(early[1])
                assert described(workspace.analysis(root).diagnostics) == described(whole.diagnostics)
        for one in (workspace, plain):
            one.set_text(path, None)


def test_a_message_that_quotes_only_a_key_starts_no_search_for_secrets(project):
    [analysis] = (
        project.write(USERS + "{type: plain-text, value: sesame}\n        colour: red\n").session().everything()
    )
    assert "has no key `colour`" in analysis.diagnostics[0].message
    assert isinstance(analysis.secrecy, DeferredSecrecy)
    assert [scalar.text for scalar in analysis.secrecy.marked] == ["sesame"]


@pytest.mark.parametrize(
    "value", ["sesame", "abc", '"ses\\x61me"', "ses\n          ame", ">-\n          sesame", "'s''e'"]
)
def test_a_quoted_secret_is_masked_however_it_is_written(project, value):
    above = "config:\n  db:\n    password:"
    fixture = f"== image.yaml\n{above} other\n== by-tier/small.yaml\n{above} {value}\n"
    [conflict] = [found for found in project.write(fixture).diagnostics() if found.severity == "error"]
    assert conflict.cause == "`db.password` is `********` here, but `********` in image.yaml"
