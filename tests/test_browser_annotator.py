"""The annotator in JupyterLab, with a real mouse."""

import numpy as np
from browser import lab, needs_browser  # noqa: F401
from playwright.sync_api import expect

import saw_nb
from saw_nb.crowd.campaign import Campaign

# ruff: noqa: F811

pytestmark = needs_browser


def test_browser_annotator(lab):
    floor = np.where(np.arange(400) < 200, 0.3, 0.7) * np.ones((300, 1))
    for name, power in ("floor.png", 1), ("b.png", 2), ("c.png", 3):
        saw_nb.write_image(lab.folder / name, floor**power)
    lab.open("Annotator('group', photos=['floor.png'])", "annotate")
    campaign = Campaign(lab.folder / "group")
    prompt = lab.root.locator(".saw-prompt")
    lab.answered(lambda: lab.type("your name", "Ann"))
    expect(prompt).to_contain_text("Tutorial")
    wrong = "no" if campaign.next_question("Ann").question.truth else "yes"
    lab.answered(lambda: lab.press(wrong))
    assert "try again" in lab.said()

    while (asked := campaign.next_question("ann")).kind == "tutorial":
        campaign.answer("ann", asked.question.truth)
    lab.answered(lambda: lab.type("your name", "ANN"))
    lab.draw((0.05, 0.12), (0.4, 0.1), (0.4, 0.6), (0.1, 0.6), (0.12, 0.03))  # past its start
    expect(prompt).to_contain_text("flat")
    lab.screenshot()

    # A double click whose second half lands on the next question's button.
    lab.page.wait_for_timeout(450)
    lab.button("yes").hover()
    lab.page.mouse.down()
    lab.page.mouse.up()
    expect(prompt).to_contain_text("glossy")
    lab.settle()
    lab.page.mouse.down(click_count=2)
    lab.page.mouse.up(click_count=2)
    lab.settle()
    assert [answer.task for answer in campaign.state().work] == ["region", "flat"]

    # And one so quick that both halves land on the same button.
    lab.page.wait_for_timeout(450)
    lab.answered(lab.button("yes").dblclick)
    assert [answer.task for answer in campaign.state().work] == ["region", "flat", "glossy"]

    lab.answered(lambda: lab.press("Undo"))
    expect(prompt).to_contain_text("glossy")
    for text in "no", "no", "no more in this photo", "no more in this photo":
        lab.answered(lambda text=text: lab.press(text))
    assert "Nothing is left" in lab.said()
    lab.save()
    assert "1 region" in lab.said()
    lab.screenshot("annotate-saved")

    campaign.album.add_files([lab.folder / "b.png"])
    expect(prompt).to_contain_text("Draw round")  # with no click of Ann's
    (lab.folder / "broken.png").write_text("no photo")
    lab.upload(lab.folder / "broken.png", lab.folder / "c.png")
    assert "1 added" in lab.said() and "broken.png" in lab.said()
    assert len(campaign.state().photos) == 3
