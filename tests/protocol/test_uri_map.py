import ntpath

import pytest

from merge_core.base import system
from merge_ls.lsp.uri_map import Buffer, UriMap


@pytest.fixture
def windows(monkeypatch):
    """Windows gives a real path a capital drive letter, whatever the editor sent."""
    monkeypatch.setattr(system, "host", "win32")
    return UriMap(lambda path: ntpath.normpath(path[0].upper() + path[1:]))


@pytest.mark.parametrize(
    ("folder", "real"),
    [
        ("file:///d%3A/my%20imgs%232", r"D:\my imgs#2"),
        ("file:///D:/my%20imgs%232/", r"D:\my imgs#2"),
        ("file://server/share/imgs", r"\\server\share\imgs"),
    ],
)
def test_windows_files_are_named_in_the_editors_spelling(windows, folder, real):
    path = windows.path(folder)
    assert windows.real(path) == real
    windows.record_folders(folder, path, is_folder=True)
    assert windows.uri(rf"{real}\by-a+b\x+y.yaml") == f"{folder.rstrip('/')}/by-a%2Bb/x%2By.yaml"


def test_two_spellings_of_a_drive_are_one_file(windows):
    first, second = "file:///d%3A/img/a%2Bb.yaml", "file:///D:/img/a+b.yaml"
    for uri in (first, second):
        windows.buffers[uri] = Buffer(windows.real(windows.path(uri)), "", 1)
    assert windows.all_uris(r"D:\img\a+b.yaml") == [first, second]
    assert windows.uri(r"E:\other.yaml") == "file:///E:/other.yaml"
    assert windows.uri(r"\\server\share\é.yaml") == "file://server/share/%C3%A9.yaml"


@pytest.mark.parametrize(
    "uri", ["git:/d%3A/a.yaml?x", "untitled:Untitled-1", "file:///d:/a%00.yaml", "file://[", "file:a.yaml", ""]
)
def test_what_is_no_file(windows, uri):
    assert windows.path(uri) is None
