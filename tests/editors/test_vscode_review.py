from playwright.sync_api import expect


def test_the_review_of_all_images_and_the_differences_of_two_cells(project, open_in_vscode):
    project.copy_example("kiosk")
    project.write("== other/image.yaml\nconfig: {os: {hostname: one}}\n").commit()
    project.put("other/image.yaml", project.text("other/image.yaml").replace("one", "two"))
    window = open_in_vscode("by-tier/large.yaml").ready()
    window.run("Review Changes to Merged Results")
    expect(window.page.locator(".quick-input-message")).to_contain_text("git revision")
    window.keys.press("Enter")
    expect(window.line("config.os.hostname: one → two", 1)).to_be_visible()

    window.run("List Differences of Two Cells")
    for value in ("small", "amd64", "large", "amd64"):
        window.pick(value)
    expect(window.line("config.os.hostname: kiosk → kiosk-wall", 1)).to_be_visible()
    window.shot("differences")

    window.run("Go to Symbol in Workspace")
    window.keys.type("wall-arm")
    expect(window.page.locator(".quick-input-list-entry", has_text="kiosk-wall-arm64")).to_be_visible()
    window.shot("value-symbols")
