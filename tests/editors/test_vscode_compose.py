from playwright.sync_api import expect


def test_a_hover_reaches_across_an_override_and_the_matrix_compares_stacks(project, open_in_vscode):
    project.copy_example("shop")
    window = open_in_vscode("compose.override.yaml").ready()
    window.press_button("Show What Differs Between Cells")
    row = window.matrix.locator(".row", has_text="LOG_LEVEL")
    expect(row).to_contain_text("debug")
    expect(row).to_contain_text("warning")

    window.click("- LOG_LEVEL=debug", "debug")
    window.keys.press("Control+b")  # Without the explorer, the hover leaves the matrix's rows in view.
    hover = window.hover("- LOG_LEVEL=debug", "LOG_LEVEL", "stack=prod")
    expect(hover).to_contain_text("warning")
    window.shot("compose")
    hover.get_by_text("compose.yaml:9").click()
    window.expect_tab("compose.yaml")
    window.keys.press("Control+b")
