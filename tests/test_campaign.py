"""Annotation campaigns: what 0.1.0 wrote, slips, quorums, photos, and two Unix accounts."""

import json
import os
import tempfile
import zipfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import saw_nb
from saw_nb.core.files import InputError
from saw_nb.crowd.campaign import Campaign
from saw_nb.crowd.progress import progress
from saw_nb.crowd.questions import POINT_CHECKS, REGION_CHECKS, TASKS

FLOOR = np.where(np.arange(200) < 100, 0.3, 0.7)[:, None] * np.ones((150, 1, 3))
SQUARE = [(0.1, 0.1), (0.4, 0.1), (0.4, 0.5), (0.1, 0.5)]
PAIR = [(0.45, 0.7), (0.58, 0.7)]
FAIR = REGION_CHECKS | POINT_CHECKS | {"darker": "1", "shadow": True}


def work(campaign, worker, regions=(), pairs=(), misses=0):
    """Answer all that is asked, truly, except for the first `misses` sentinels."""
    drawings = {"region": list(regions), "pair": list(pairs)}
    while (asked := campaign.next_question(worker)).question:
        task = asked.question.task
        if task in drawings:
            value = drawings[task].pop() if drawings[task] else None
        else:
            value = FAIR[task] if asked.kind == "work" else asked.question.truth
        if asked.kind == "sentinel" and misses:
            misses -= 1
            value = next(other for other in TASKS[task].choices.values() if other != value)
        campaign.answer(worker, value, asked)


def files(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def regions(folder):
    data = saw_nb.open_dataset(folder)
    return sum(len(data.annotations(photo).regions) for photo in data.ids("all"))


@pytest.fixture
def campaign(tmp_path):
    campaign = Campaign(tmp_path / "group")
    campaign.album.add(FLOOR, "floor.png")
    return campaign


@pytest.fixture
def drawing(campaign):
    """An annotator that is past the tutorial, and is asked for a region."""
    while (asked := campaign.next_question("Ann")).kind == "tutorial":
        campaign.answer("Ann", asked.question.truth)
    return saw_nb.Annotator(campaign.root, "Ann")


@pytest.fixture
def old(tmp_path):
    with zipfile.ZipFile(Path(__file__).parent / "release-0.1.0/campaign.zip") as archive:
        archive.extractall(tmp_path)
    return tmp_path / "campaign"


def test_a_campaign_of_release_0_1_0_opens_whole(old):
    before = files(old)
    campaign = Campaign(old)
    campaign.export()
    assert files(old) == before
    assert campaign.votes == 2 and regions(old) == 2
    assert campaign.state().workers["sloppy"].stopped

    assert campaign.next_question("BOB").question.task == "flat"
    for worker in ["bob", "ann"] * 3:
        work(campaign, worker)
    assert regions(campaign.export()) == 3
    assert list(campaign.state().workers) == ["Ann", "Bob", "sloppy"]


def test_a_damaged_or_later_record_is_named(old):
    path = min(old.glob("answers/*.json"))
    record = json.loads(path.read_text())
    for change, cause in ({"value": "maybe"}, "value"), ({"format": 2}, "later release"):
        path.write_text(json.dumps(record | change))
        with pytest.raises(InputError, match=f"{path.name}.*{cause}"):
            Campaign(old).state()


def test_undo_and_redo_only_add_files(drawing):
    drawing.view.gesture(SQUARE)
    drawing.buttons.children[1].click()  # "no, it is not flat"
    before = files(drawing.campaign.root)
    tasks = []
    for button in [drawing.undo_button] * 2 + [drawing.redo_button] * 2:
        button.click()
        tasks.append((drawing.asked.question.task, len(drawing.campaign.state().work)))
    assert tasks == [("flat", 1), ("region", 0), ("flat", 1), ("region", 2)]
    assert before.items() < files(drawing.campaign.root).items()
    assert not drawing.can_redo()


def test_a_drawing_is_shown_and_can_be_taken_back_later(drawing):
    bare = drawing.view.shown
    drawing.view.gesture(SQUARE)
    for answer in 0, 1, 1:
        drawing.buttons.children[answer].click()
    assert drawing.asked.question.task == "region" and (drawing.view.shown != bare).any()
    assert "1 region" in drawing.progress.value
    drawing.buttons.children[-1].click()
    assert "0 regions" in drawing.progress.value and (drawing.view.shown == bare).all()


def test_a_late_click_or_stroke_answers_nothing(drawing):
    drawing.view.gesture(SQUARE)
    drawing.view.gesture(SQUARE)
    yes, no, _ = drawing.buttons.children
    for button in yes, yes, no:
        button.click()
    assert [answer.task for answer in drawing.campaign.state().work] == ["region", "flat"]


def test_overshoots_are_closed_and_slips_are_refused(drawing):
    for slip in [(0.5, 0.5)], [(0.1, 0.1), (0.5, 0.5)], np.array(SQUARE) / 20:
        drawing.view.gesture(slip)
        assert "saw-error" in drawing.status.value and not drawing.campaign.state().work
    drawing.view.gesture([(0.05, 0.12), *SQUARE[1:], (0.12, 0.03)])
    for answer in 0, 1, 1:
        drawing.buttons.children[answer].click()
    (notes,) = drawing.campaign.state().decided.notes.values()
    assert np.allclose(notes.regions[0].min(axis=(0, 1)), (0.11, 0.1), atol=0.02)

    drawing.buttons.children[0].click()
    drawing.view.gesture([(0.5, 0.5), (0.505, 0.5)])
    assert "too close" in drawing.status.value and drawing.asked.question.task == "pair"


def test_two_slips_bring_a_warning_and_no_more(campaign):
    work(campaign, "Ann", [SQUARE] * 7, misses=2)
    assert campaign.state().workers["Ann"].met == 4
    assert "more care" in saw_nb.Annotator(campaign.root, "ann").warning.value
    assert regions(campaign.export()) == 7


def test_a_stopped_worker_empties_nothing_and_can_be_reinstated(campaign, saw):
    work(campaign, "Ann", [SQUARE])
    campaign.export()
    campaign.album.add(FLOOR**2, "another.png")
    with pytest.raises(InputError, match="--reinstate Ann"):
        work(campaign, "Ann", [SQUARE] * 30, misses=30)

    annotator = saw_nb.Annotator(campaign.root, "Ann")
    annotator.save_button.click()
    assert "would lose 1 region" in annotator.status.value
    status, report, errors = saw("campaign", campaign.root, "--export")
    assert status == 1 and "Ann: stopped" in report and "--force" in errors
    assert regions(campaign.root) == 1

    assert saw("campaign", campaign.root, "--reinstate", "ANN", "--export")[0] == 0
    assert regions(campaign.root) > 1
    annotator._look_for_work()
    assert annotator.asked.question


def test_the_quorum_changes_only_on_purpose(campaign, saw):
    work(campaign, "Ann", [SQUARE], [PAIR])
    before = files(campaign.export())
    with pytest.raises(InputError, match="quorum is 1"):
        saw_nb.Annotator(campaign.root, "Bob", votes=3)
    assert files(campaign.root) == before

    report = saw("campaign", campaign.root, "--votes", 3)[1]
    assert "2 open, needing 4 more votes" in report and "Stalled: 2 checks" in report
    annotator = saw_nb.Annotator(campaign.root, "Ann", votes=3)
    annotator.save_button.click()
    assert regions(campaign.root) == 1
    annotator.buttons.children[-1].click()
    assert regions(campaign.root) == 0
    assert saw("campaign", campaign.root, "--votes", 0)[0] == 1


def test_photos_are_added_moved_and_removed(tmp_path, saw):
    group = tmp_path / "group"
    assert saw("campaign", group)[0] == 1 and not group.exists()
    assert not saw_nb.Annotator(group, "Ann").campaign.album.members()

    for name, power in ("a.png", 1), ("<b>.png", 2), ("z.png", 3):
        saw_nb.write_image(tmp_path / "mine" / name, FLOOR**power)
    (tmp_path / "mine/broken.jpg").write_text("no photo")
    annotator = saw_nb.Annotator(group, "Ann", [tmp_path / "mine", tmp_path / "absent.png"])
    assert all(word in annotator.status.value for word in ("3 added", "broken.jpg", "absent.png"))

    saw_nb.Annotator(group, "Ann", tmp_path / "mine/a.png", split="test")
    saw_nb.Annotator(group, "Bob", [tmp_path / "mine"])
    assert saw("campaign", group, "--move", "z.png", "--split", "val", "--export")[0] == 0
    data = saw_nb.open_dataset(group)
    assert [len(data.ids(split)) for split in ("train", "val", "test")] == [1, 1, 1]
    assert np.allclose(data.photo(data.ids("test")[0]), FLOOR, atol=0.01)

    annotator.photos.photo.value = data.ids("train")[0]
    annotator.photos.place.value = "removed"
    assert "&lt;b&gt;.png" in annotator.status.value
    assert "lose 1 photo" in saw("campaign", group, "--export")[2]
    assert saw("campaign", group, "--export", "--force")[0] == 0
    assert data.ids("train") == [] and saw("campaign", group, "--export")[0] == 0


def test_a_campaign_gives_labels(campaign, saw, tmp_path):
    assert progress(campaign).photos.startswith("0 done, 1 left")
    work(campaign, "Ann", [SQUARE], [PAIR])
    assert progress(campaign).photos.startswith("1 done, 0 left")
    assert saw("labels", campaign.export(), "-o", tmp_path / "labels")[0] == 0
    labels = np.load(next((tmp_path / "labels").glob("*.npy")))
    assert (labels[18:73, 23:78] == 2).all() and (labels == 2).sum() == 55 * 55
    assert np.allclose(np.argwhere(labels == 1), [[105, 100]], atol=1)


@contextmanager
def account(user, team):
    """Act as a numbered account in the group `team`, which keeps its new files to itself."""
    groups = os.getgroups()
    group = os.getegid()
    mask = os.umask(0o077)
    try:
        os.setgroups([team])
        os.setegid(user)
        os.seteuid(user)
        yield
    finally:
        os.seteuid(0)
        os.setegid(group)
        os.setgroups(groups)
        os.umask(mask)


@pytest.mark.skipif(
    not hasattr(os, "geteuid") or os.geteuid(), reason="switching accounts needs root"
)
@pytest.mark.parametrize("mode", [0o770, 0o2770, 0o1777], ids=oct)
def test_two_unix_accounts_annotate_one_folder(campaign, mode):
    # A first run loads every module and kernel, which those accounts may be unable to read.
    work(campaign, "root", [SQUARE], [PAIR])
    campaign.export()
    campaign.export()
    ann, bob, team = 61001, 61002, 61000

    def turn(user, worker, *drawings):
        with account(user, team):
            group = Campaign(folder, votes=2)
            group.album.add(FLOOR, "floor.png")
            work(group, worker, *drawings)
            group.take_back(worker)
            group.restore(worker)
            group.export()

    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, 0, team)
        os.chmod(folder, mode)
        turn(ann, "Ann", [SQUARE])
        for _ in range(2):
            turn(bob, "Bob")
            turn(ann, "Ann")
        assert regions(folder) == 1
        assert {path.stat().st_uid for path in Path(folder).glob("answers/*")} == {ann, bob}
        if not mode & 0o007:
            assert not any(path.stat().st_mode & 0o007 for path in Path(folder).rglob("*"))
