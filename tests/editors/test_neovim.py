"""Real Neovim, set up as the manual says."""

import json
import os
import subprocess
import sys

from tests.support.project import manual_block

FILES = """
    == image.yaml
    config: {os: {hostname: one}}
    == by-tier/large.yaml
    config: {os: {users: [{name: 😀}], hostname: two}}
"""
START = """
vim.cmd("filetype on")
vim.cmd.edit("by-tier/large.yaml")
local function wait(condition) assert(vim.wait(30000, condition, 20)) end
wait(function() return #vim.diagnostic.get(0) > 0 end)
local client = vim.lsp.get_clients()[1]
local function act(title)
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title == title end })
end
local function beside()
  local function other() return vim.fn.winbufnr(vim.fn.winnr() == 1 and 2 or 1) end
  wait(function() return other() > 0 end)
  return table.concat(vim.api.nvim_buf_get_lines(other(), 0, -1, true), "\\n")
end
"""


def run(project, script):
    project.write(FILES).put("check.lua", manual_block("editors.md", "lua") + START + script)
    environment = {**os.environ, "PATH": f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"}
    environment["XDG_STATE_HOME"] = str(project.home)
    command = [os.environ["MERGE_LS_NVIM"], "--clean", "--headless", "-n", "-l", "check.lua"]
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def test_a_diagnostic_and_a_hover_after_a_wide_character(project):
    script = """
        local found = vim.diagnostic.get(0)[1]
        local position = { line = 0, character = found.col - 3 }
        local place = { textDocument = vim.lsp.util.make_text_document_params(), position = position }
        local hover = client:request_sync("textDocument/hover", place, 30000).result.contents.value
        local underlined = vim.api.nvim_get_current_line():sub(found.col + 1, found.end_col)
        io.write(vim.json.encode({ found.code, underlined, hover }))
    """
    code, underlined, hover = run(project, script)
    assert (code, underlined) == ("scalar-conflict", "two")
    assert "config.os.hostname" in hover


def test_the_preview_opens_beside_with_one_client_and_follows_an_edit(project):
    script = """
        act("Preview the merged result")
        local first = beside()
        vim.api.nvim_set_current_line("config: {os: {hostname: {$set: three}}}")
        wait(function()
          vim.api.nvim_exec_autocmds("CursorHold", {})
          return beside():find("three") ~= nil
        end)
        io.write(vim.json.encode({ first, vim.fn.expand("%:t"), #vim.lsp.get_clients({ _uninitialized = true }) }))
    """
    preview, in_hand, clients = run(project, script)
    assert "tier=large, arch=amd64" in preview
    assert (in_hand, clients) == ("large.yaml", 1)


def test_comparing_two_cells(project):
    script = """
        local answers = { "small", "amd64", "large", "amd64" }
        vim.ui.select = function(items, _, done)
          local wanted = table.remove(answers, 1)
          done(vim.iter(items):find(function(item) return item.title == wanted end))
        end
        act("Compare two cells")
        io.write(vim.json.encode(beside()))
    """
    assert "😀" in run(project, script)
