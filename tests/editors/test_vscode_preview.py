from playwright.sync_api import expect


def test_the_preview_follows_the_file_and_chooses_nothing(project, open_in_vscode):
    project.copy_example("kiosk")
    window = open_in_vscode("by-tier/large.yaml").ready()
    window.group(0).locator(".codelens-decoration a").first.click()
    window.expect_tab("large+amd64", 1)
    window.open("by-arch/arm64.yaml")
    window.expect_tab("large+arm64", 1)
    window.open("by-tier+arch/small+arm64.yaml")
    window.expect_tab("small+arm64", 1)
    expect(window.group(1).locator(".tab")).to_have_count(1)
    expect(window.status).to_contain_text("all 4 cells")

    window.click("hostname: kiosk", "hostname", 1)
    window.keys.press("F12")
    window.expect_tab("image.yaml", 0)
    expect(window.group(1).locator(".tab")).to_have_count(1)
    window.shot("followed")


def test_the_preview_scrolls_to_the_line_in_hand(project, open_in_vscode):
    packages = "".join(f"      - package-{number}\n" for number in range(200))
    project.write(f"== image.yaml\nconfig:\n  os:\n    packages:\n      install:\n{packages}    hostname: last\n")
    window = open_in_vscode("image.yaml").ready()
    window.press_button("Open Merged Preview to the Side")
    expect(window.line("- package-0", 1)).to_be_visible()
    window.click("name: demo", "demo")
    window.keys.press("Control+End")
    expect(window.line("hostname: last", 1)).to_be_in_viewport()


def test_both_views_and_the_chosen_cell_outlive_a_restart_and_a_reload(project, open_in_vscode):
    project.copy_example("kiosk")
    window = open_in_vscode("image.yaml").ready()
    window.status.click()
    window.pick("small")
    window.pick("arm64")
    window.open("by-tier/large.yaml").ready().press_button("Open Merged Preview to the Side")
    window.expect_tab("large+arm64", 1)
    window.press_button("Show What Differs Between Cells")
    window.matrix.get_by_role("searchbox").fill("hostname")
    expect(window.matrix.locator(".row")).to_have_count(1)

    # An edit after each interruption shows that the views are alive, and not just left over.
    for old, name, interrupt in [("wall", "one", window.restart), ("one", "two", window.reload)]:
        interrupt()
        window.retype("$set: kiosk", old, name)
        window.save_all()
        expect(window.line(f"hostname: kiosk-{name}-arm64", 1)).to_be_visible()
        expect(window.matrix.locator(".row")).to_have_count(1)
        expect(window.matrix.locator(".row")).to_contain_text(f"{name}-arm64")
    expect(window.status).to_contain_text("tier=small, arch=arm64")
    window.shot("reloaded")


def test_a_hover_with_more_than_fits_opens_the_matrix(project, open_in_vscode):
    packages = [f"package-{number}" for number in range(100)]
    project.write(f"""
        == image.yaml
        == by-tier/large.yaml
        config:
          os:
            packages:
              install: {packages}
    """)
    window = open_in_vscode("by-tier/large.yaml").ready()
    window.hover("install:", "install", "100 items").get_by_text("Show all in the matrix").click()
    expect(window.page.locator("iframe.webview")).to_be_visible()
