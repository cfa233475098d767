from playwright.sync_api import expect


def test_a_fragment_is_written_by_accepting_completions(project, open_in_vscode):
    project.copy_example("kiosk")
    project.put("by-tier/small.yaml", "# The small tier\r\n")
    window = open_in_vscode("by-tier/small.yaml").ready()
    keys = window.keys

    def accept(label, typed=""):
        """The list must be open already, unless typing opens it."""
        keys.type(typed, delay=50)
        name = window.page.locator(".label-name").get_by_text(label, exact=True)
        window.page.locator(".suggest-widget.visible .monaco-list-row", has=name).click()

    def new_line(indent):
        keys.press("Escape")
        keys.press("End")
        keys.press("Enter")
        keys.press("Shift+Home")
        keys.type(" " * indent)

    window.click("# The small tier", "small")
    keys.press("Control+End")
    accept("config", "conf")
    for label in ("os", "packages", "install", "$remove", "chrony"):
        accept(label)
    new_line(4)
    accept("selinux", "sel")
    accept("mode")
    accept("enforcing")
    new_line(4)
    # The editor closes both braces.
    accept("arch", "hostname: {$set: mini-${")
    window.shot("completion")
    keys.press("Control+s")
    expect(window.page.locator(".tab.active.dirty")).to_have_count(0)
    window.expect_errors(0)
    assert project.text("by-tier/small.yaml").split("\r\n") == [
        "# The small tier",
        "config:",
        "  os:",
        "    packages:",
        "      install:",
        "        $remove:",
        "          - chrony",
        "    selinux:",
        "      mode:",
        "        $set: enforcing",
        '    hostname: {$set: "mini-${arch}"}',
    ]
