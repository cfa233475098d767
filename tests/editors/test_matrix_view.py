from playwright.sync_api import expect


def open_view(window):
    window.press_button("Show What Differs Between Cells")
    return window.matrix


def values(view, name):
    return view.locator(".row", has_text=name).get_by_role("gridcell")


def test_it_filters_follows_an_edit_and_leads_to_the_source(project, open_in_vscode):
    project.copy_example("kiosk")
    window = open_in_vscode("by-tier/large.yaml").ready()
    view = open_view(window)
    expect(values(view, "hostname")).to_have_text(["kiosk", "kiosk", "kiosk-wall-amd64", "kiosk-wall-arm64"])
    window.shot("matrix")

    expect(view.get_by_label("Legend")).to_contain_text("the list item x")
    view.get_by_role("searchbox").fill("openssh")
    expect(values(view, "openssh-server")).to_have_text(["✓"])
    expect(view.get_by_role("columnheader", name="all cells")).to_be_visible()
    view.get_by_role("searchbox").fill("nosuchpkg")
    expect(view.get_by_role("status")).to_contain_text("No key or value has “nosuchpkg”")

    view.get_by_role("searchbox").fill("selinux.mode")
    expect(view.locator(".row")).to_have_count(1)
    view.get_by_text("arch: all").click()
    view.get_by_role("checkbox", name="amd64").check()
    expect(values(view, "selinux.mode")).to_have_text(["permissive", "enforcing"])

    # Not saved. The markup must stay text, and is no mode that Image Customizer knows.
    window.click("$set: enforcing", "enforcing")
    window.keys.press("End")
    window.keys.insert_text("<img src=x>")
    expect(values(view, "selinux.mode").last).to_contain_text("enforcing<img src=x>")
    expect(values(view, "selinux.mode").last.get_by_role("img", name="warning")).to_be_visible()
    expect(view.locator("img")).to_have_count(0)

    values(view, "selinux.mode").first.click()
    window.expect_tab("image.yaml")
    line = project.text("image.yaml").splitlines().index("      mode: permissive") + 1
    expect(window.page.locator("#status\\.editor\\.selection")).to_contain_text(f"Ln {line},")


def test_it_works_by_keyboard(project, open_in_vscode):
    project.copy_example("kiosk")
    window = open_in_vscode("image.yaml").ready()
    view = open_view(window)
    view.get_by_role("searchbox").press_sequentially("hostname")
    expect(view.locator(".row")).to_have_count(1)
    window.keys.press("ArrowDown")
    window.keys.press("ArrowLeft")
    expect(view.locator(".row")).to_have_count(0)
    for key in ("ArrowRight", "ArrowDown", "End"):
        window.keys.press(key)
    expect(view.locator("footer")).to_contain_text("in tier=large, arch=arm64, from by-tier/large.yaml:3")
    window.keys.press("Enter")
    window.expect_tab("large.yaml")


def test_the_menus_and_the_table_agree_when_a_ticked_value_goes_and_comes_back(project, open_in_vscode):
    project.write("== image.yaml\nconfig: {os: {hostname: '${tier}-${arch}'}}\n")
    window = open_in_vscode("image.yaml").ready()
    view = open_view(window)
    view.get_by_text("tier: all").click()
    view.get_by_role("checkbox", name="large").check()
    for old, new, menu, count in [("large", "big", "tier: all", 4), ("big", "large", "tier: large", 2)]:
        window.retype("tier: [small", old, new)
        expect(values(view, "hostname")).to_have_count(count)
        expect(view.get_by_text(menu)).to_be_visible()
