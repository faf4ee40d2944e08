"""A replaced file keeps its permissions, and a new export is no more open than its store."""

import os
import stat

import pytest

import wakeduel as wd
from wakeduel.files.output import replacing


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize(("own", "due"), [(0o600, 0o600), (0o640, 0o640), (0o777, 0o644)], ids=oct)
def test_a_new_export_is_no_more_open_than_its_store(arena, store, tmp_path, own, due):
    if is_file := store.endswith(".db"):
        os.chmod(store, own)  # noqa: PTH101
    arena.record("a", "b", "left")
    out, drafts = tmp_path / "out.csv.gz", []
    arena.export(out, progress=lambda _: drafts.extend(map(mode, tmp_path.glob(".*"))))
    assert [mode(out)] == drafts == [due if is_file else 0o600]


@pytest.mark.parametrize("own", [0o600, 0o664], ids=oct)
def test_every_replaced_file_keeps_its_mode(tmp_path, cli, own):
    store, files = tmp_path / "a.db", [tmp_path / x for x in ("v.csv", "b.csv", "b.html", "b.png")]
    with wd.Arena(store) as arena:
        arena.record("a", "b", "left")
    for file in files:
        file.touch()
        file.chmod(own)
        os.utime(file, (1, 1))
    assert cli("arena", "export", store, files[0]).status == 0
    assert cli("rank", store, "--csv", files[1], "--html", files[2], "--plot", files[3]).status == 0
    for file in files:
        assert (mode(file), file.stat().st_size > 0, file.stat().st_mtime > 1) == (own, True, True)


@pytest.mark.parametrize("may_change", [True, False])
def test_a_groups_rights_never_pass_to_another_group(tmp_path, monkeypatch, may_change):
    groups = {*os.getgroups(), *[65534] * (os.getuid() == 0)} - {os.getegid()}
    (file := tmp_path / "shared.csv").touch(0o640)
    os.chown(file, -1, group := min(groups, default=os.getegid()))

    def refuse(*_):
        raise PermissionError

    if not may_change:
        monkeypatch.setattr(os, "chown", refuse)
    with replacing(file) as draft:
        draft.write_text("new")
    kept = may_change or not groups
    assert (file.stat().st_gid, mode(file)) == ((group, 0o640) if kept else (os.getegid(), 0o600))
