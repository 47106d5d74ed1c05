import errno
import hashlib
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from model_store import (
    SHIPPED,
    DamagedModel,
    ModelStore,
    ModelStoreError,
    PromotionRefused,
    UnknownModel,
)
from nordrain import assets
from nordrain.errors import InvalidInput


def let_through(weights):
    pass


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "models"


@pytest.fixture
def store(folder):
    return ModelStore(folder)


@pytest.fixture
def add(store, make_weights):
    return lambda name: store.add(make_weights(name)).version


def test_reading_an_empty_store_writes_nothing(store, folder):
    assert (store.versions(), store.history()) == ([], [SHIPPED])
    assert store.load(SHIPPED).version == store.manifest(SHIPPED).version
    assert not folder.exists()


def test_a_version_keeps_its_facts_and_never_changes(store, make_weights):
    file = make_weights("nedbør")
    manifest = store.add(file, {"crps_mm": 0.5})
    assert manifest.sha256 == hashlib.sha256(file.read_bytes()).hexdigest()
    assert manifest.version == f"nedbør-{manifest.sha256[:8]}"
    assert manifest.provenance["credits"] == ["Simulated rain"] and manifest.config

    assert store.add(file, {"crps_mm": 0.1}) == manifest and manifest.scores == {"crps_mm": 0.5}
    file.unlink()
    assert store.load(manifest.version).version == manifest.version
    assert store.history() == [SHIPPED]


def test_rollbacks_lead_back_to_the_shipped_model(store, add):
    first, second = add("first"), add("second")
    for version in (first, SHIPPED, second, second):
        store.promote(version, let_through)
    assert [store.rollback() for _ in range(3)] == [SHIPPED, first, SHIPPED]
    with pytest.raises(ModelStoreError, match="no promotion"):
        store.rollback()
    assert sorted(store.versions()) == [first, second]


def test_the_shipped_version_outlasts_an_upgrade_only_if_added(store, add):
    version = store.manifest(SHIPPED).version
    store.promote(add("other"), let_through)
    store.promote(version, let_through)
    assert store.history()[0] == SHIPPED
    store.promote(store.add(assets.MODEL).version, let_through)
    assert store.history()[0] == version


def test_a_gate_can_refuse(store, add):
    def refuse(weights):
        raise PromotionRefused(f"{weights.version} is worse")

    version = add("worse")
    with pytest.raises(PromotionRefused, match=version):
        store.promote(version, refuse)
    assert store.history() == [SHIPPED]


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[-4] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("model.safetensors", flip_a_bit),
        ("model.safetensors", lambda path: path.write_bytes(path.read_bytes()[:1000])),
        ("model.safetensors", lambda path: path.unlink()),
        ("manifest.json", lambda path: path.write_text("[]")),
        ("manifest.json", lambda path: path.write_text('{"format_version": 1}')),
        ("manifest.json", lambda path: path.unlink()),
    ],
)
def test_a_damaged_version_is_refused_until_it_is_added_again(
    store, folder, make_weights, name, damage
):
    file = make_weights("fragile")
    version = store.add(file).version
    damage(folder / "versions" / version / name)
    with pytest.raises(DamagedModel, match="models add") as refusal:
        store.promote(version, let_through)
    assert store.history() == [SHIPPED] and str(folder) not in str(refusal.value)

    store.add(file)
    store.promote(version, let_through)
    assert store.history() == [version, SHIPPED]


def test_a_version_under_another_name_is_damaged(store, folder, add):
    shutil.copytree(folder / "versions" / add("real"), folder / "versions" / "copy-01234567")
    with pytest.raises(DamagedModel):
        store.load("copy-01234567")


def test_no_rollback_to_a_damaged_version(store, folder, add):
    first, second = add("first"), add("second")
    store.promote(first, let_through)
    store.promote(second, let_through)
    flip_a_bit(folder / "versions" / first / "model.safetensors")
    with pytest.raises(DamagedModel, match=first):
        store.rollback()
    assert store.history()[0] == second


@pytest.mark.parametrize("text", ["", "[]", '{"format_version": 1, "promoted": [1]}'])
def test_a_promotion_mends_a_damaged_pointer(store, folder, add, text):
    version = add("good")
    (folder / "current.json").write_text(text)
    with pytest.raises(DamagedModel, match="models promote"):
        store.history()
    store.promote(version, let_through)
    assert store.history() == [version, SHIPPED]


def test_a_newer_format_is_left_alone(store, folder, add):
    version = add("good")
    (folder / "current.json").write_text('{"format_version": 2}')
    with pytest.raises(ModelStoreError, match="Upgrade"):
        store.promote(version, let_through)
    assert json.loads((folder / "current.json").read_text()) == {"format_version": 2}


def test_a_version_is_never_a_path(store, folder, add):
    version = add("good")
    path = folder / "versions" / version
    for name in ("", ".", "..", "*", "\0", str(path), f"../versions/{version}", f"{version}/"):
        with pytest.raises(UnknownModel):
            store.load(name)


@pytest.mark.parametrize("name", ["../out", ".hidden", "a b", "", "x" * 51])
def test_a_name_that_cannot_be_a_folder(store, folder, make_weights, name):
    with pytest.raises(InvalidInput, match="name of up to 50"):
        store.add(make_weights(name))
    assert not folder.exists()


def test_a_full_disk_changes_nothing(store, folder, add, make_weights, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    version, file = add("first"), make_weights("second")
    before = sorted(folder.rglob("*"))
    monkeypatch.setattr("os.fsync", fail)
    for write in (lambda: store.add(file), lambda: store.promote(version, let_through)):
        with pytest.raises(ModelStoreError, match="No space left"):
            write()
    assert sorted(folder.rglob("*")) == before


def test_what_a_killed_writer_left_is_unseen_and_cleared(store, folder, add):
    (folder / ".adding").mkdir(parents=True)
    (folder / ".adding" / "model.safetensors").write_bytes(b"half")
    assert store.versions() == []
    assert [add("whole")] == store.versions() and not (folder / ".adding").exists()


def test_promotions_at_once_are_all_recorded(folder, add):
    versions = [add(name) for name in "abcd"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda version: ModelStore(folder).promote(version, let_through), versions))
    assert sorted(ModelStore(folder).history()) == [*versions, SHIPPED]
