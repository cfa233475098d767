import json
import os
import re
import subprocess
import sys

from tests.support.project import EXAMPLES

SCRIPT = """
vim.cmd("filetype on")
vim.cmd.edit("by-tier/large.yaml")
vim.wait(30000, function() return #vim.diagnostic.get(0) > 0 end)
local found = vim.diagnostic.get(0)[1]
local client = vim.lsp.get_clients()[1]
local position = { line = 0, character = found.col - 3 }
local place = { textDocument = vim.lsp.util.make_text_document_params(), position = position }
local hover = client:request_sync("textDocument/hover", place, 30000).result.contents.value
local underlined = vim.api.nvim_get_current_line():sub(found.col + 1, found.end_col)
client:exec_cmd({ title = "", command = "merge-ls.preview", arguments = { place.textDocument } })
vim.wait(30000, function() return vim.api.nvim_buf_get_name(0):find("merged") ~= nil end)
io.write(vim.json.encode({ found.code, underlined, hover, vim.api.nvim_buf_get_lines(0, 0, 1, true)[1] }))
"""


def test_neovim_as_the_manual_sets_it_up(project):
    project.write("""
        == image.yaml
        config: {os: {hostname: one}}
        == by-tier/large.yaml
        config: {os: {users: [{name: 😀}], hostname: two}}
    """)
    setup = re.search(r"```lua\n(.*?)```", (EXAMPLES.parent / "editors.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    project.put("check.lua", setup + SCRIPT)
    environment = {**os.environ, "PATH": f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"}
    command = [os.environ["MERGE_LS_NVIM"], "--clean", "--headless", "-n", "-l", "check.lua"]
    code, underlined, hover, preview = json.loads(
        subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    )
    assert (code, underlined, preview) == ("scalar-conflict", "two", "# demo: tier=large, arch=amd64")
    assert "config.os.hostname" in hover
