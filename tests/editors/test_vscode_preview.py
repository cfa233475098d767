from playwright.sync_api import expect


def status(window):
    return window.page.locator(".statusbar-item[id$='mergeLs.cell']")


def test_the_preview_follows_the_file_and_chooses_nothing(project, launch):
    project.copy_example("kiosk")
    window = launch("by-tier/large.yaml").ready()
    window.group(0).locator(".codelens-decoration a").first.click()
    window.expect_tab("large+amd64", 1)
    window.open("by-arch/arm64.yaml")
    window.expect_tab("large+arm64", 1)
    window.open("by-tier+arch/small+arm64.yaml")
    expect(window.line("tier=small, arch=arm64", 1)).to_be_visible()
    expect(window.group(1).locator(".tab")).to_have_count(1)
    expect(status(window)).to_contain_text("all 4 cells")

    window.click("bootType: efi", "bootType", 1)
    window.keys.press("F12")
    window.expect_tab("one-disk.yaml", 0)
    expect(window.group(1).locator(".tab")).to_have_count(1)
    window.shot("followed")


def test_the_chosen_cell_outlives_a_restart_and_a_reload(project, launch):
    project.copy_example("kiosk")
    window = launch("image.yaml").ready()
    status(window).click()
    window.pick("large")
    window.pick("arm64")
    expect(status(window)).to_contain_text("tier=large, arch=arm64")
    window.restart().hover("hostname: kiosk", "hostname", "chosen cell")
    window.keys.press("Escape")
    with window.page.expect_navigation():
        window.run("Developer: Reload Window")
    window.ready()
    expect(status(window)).to_contain_text("tier=large, arch=arm64")


def test_a_hover_with_more_than_fits_opens_the_matrix(project, launch):
    packages = [f"package-{number}" for number in range(100)]
    project.write(f"""
        == image.yaml
        == by-tier/large.yaml
        config:
          os:
            packages:
              install: {packages}
    """)
    window = launch("by-tier/large.yaml").ready()
    window.hover("install:", "install", "100 items").get_by_text("Show all in the matrix").click()
    expect(window.page.locator("iframe.webview")).to_be_visible()
