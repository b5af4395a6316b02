"""Our .abc files, as the Alembic library reads them."""

import json

import numpy as np
import pytest
import shots
from alembic3d import Abc, AbcGeom
from caches import Alembic, array, assert_closed_and_outward, assert_same_curves, triangles


@pytest.fixture(scope="module")
def still(fulmen, tmp_path_factory):
    scene = shots.STILL + shots.output(geometry="both", normals=True)
    return Alembic(*fulmen.bake(tmp_path_factory.mktemp("still"), scene, "a.abc"))


def test_the_curves_are_polylines_from_source_to_target(still):
    assert still.names == ["hero", "hero_data", "hero_tubes", "hero_light"]
    sample, curves = still.schema("hero").getValue(), still.curves()
    assert (sample.getType(), sample.getWrap()) == (AbcGeom.CurveType.kLinear, AbcGeom.CurvePeriodicity.kNonPeriodic)
    trunk = slice(curves["counts"][0])
    np.testing.assert_array_equal(curves["points"][trunk][[0, -1]], [[1, 2, 100], [10, -20, 0]])
    assert curves.keys() == {"points", "counts", "Cd", *shots.ATTRIBUTES}
    assert (curves["is_main"][trunk] == 1).all()
    assert curves["branch_depth"].max() >= 2
    assert (curves["life"] == 1).all()
    bounds, points = sample.getSelfBounds(), array(sample.getPositions())
    assert (points - curves["width"][:, None] / 2 >= np.array(list(bounds.min())) - 1e-6).all()


def test_the_carrier_has_every_value_and_no_area(still):
    curves, maps = still.curves(), still.params("hero_data")
    assert len(np.unique(still.points("hero_data"), axis=0)) == 1
    # In the vertices' order, because Maya reads the maps by corner if there are as many corners as vertices.
    corners, count = still.faces("hero_data")[1], len(curves["points"])
    assert list(corners) == [*range(len(corners) - 3), *range(count - 3, count)]
    assert count <= len(corners) < count + 3
    carried = {name: pairs[:, 0] for name, pairs in maps.items()}
    carried |= {"width": maps["energy"][:, 1], "strike_id": maps["branch_id"][:, 1]}
    carried["color"] = np.c_[maps["color"], maps["life"][:, 1]]
    assert_same_curves(curves | carried, curves)
    assert len(maps) == 7


def test_tubes_are_closed_clockwise_and_carry_the_attributes_both_ways(still):
    points, params = still.points("hero_tubes"), still.params("hero_tubes")
    assert_closed_and_outward(points, triangles(*still.faces("hero_tubes"))[:, ::-1])
    assert all(len(params[name]) == len(points) for name in shots.ATTRIBUTES)
    np.testing.assert_array_equal(params["energy_uv"], np.c_[params["energy"], params["width"]])
    np.testing.assert_allclose(np.linalg.norm(points[:6] - [1, 2, 100], axis=1), params["width"][:6] / 2, rtol=1e-3)
    assert len(still.schema("hero_tubes").getNormalsParam().getExpandedValue().getVals()) == len(points)


def test_the_attributes_of_tubes_are_plain_arrays_as_maya_needs(still):
    params = still.schema("hero_tubes").getArbGeomParams()
    assert all(params.getPropertyHeader(name).isArray() for name in shots.ATTRIBUTES)


@pytest.mark.parametrize("scene", [shots.FAR, shots.ARC, shots.CLOUD], ids=["far", "arc", "cloud"])
def test_the_archive_has_the_bounds_of_its_objects(fulmen, tmp_path, scene):
    cache = Alembic(*fulmen.bake(tmp_path, scene + shots.output(geometry="both"), "a.abc"))
    strictly = Abc.Argument(Abc.SchemaInterpMatching.kStrictMatching)
    bounds = AbcGeom.GetIArchiveBounds(cache.archive, strictly, strictly)
    for seconds in (frame / 24 for frame in range(1, 7)):
        box = bounds.getValue(Abc.ISampleSelector(seconds))
        points = np.concatenate([cache.points(name, seconds) for name in cache.names])[:, [0, 2, 1]] * [1, 1, -1]
        room = np.array([points.min(axis=0) - list(box.min()), list(box.max()) - points.max(axis=0)])
        assert -1e-3 < room.min()
        assert room.max() <= cache.curves(cache.names[0], seconds)["width"].max() + 1e-3


def test_only_the_chosen_attributes_are_written(fulmen, tmp_path):
    (path,) = fulmen.bake(tmp_path, shots.STILL + shots.output(attributes=["life", "width"]), "a.abc")
    cache = Alembic(path)
    assert cache.params("hero").keys() == {"life"}
    assert cache.params("hero_data").keys() == {"life", "width"}
    np.testing.assert_array_equal(cache.params("hero_data")["width"][:, 0], cache.curves()["width"])


@pytest.mark.parametrize("frames", [range(1001, 1031), [1001, 1007, 1008, 1020]])
def test_each_frame_is_sampled_before_on_and_after_its_time(fulmen, tmp_path, frames):
    (path,) = fulmen.bake(tmp_path, shots.flash(1001, 25), "a.abc", args=["--frames", ",".join(map(str, frames))])
    cache = Alembic(path)
    schema = cache.schema("hero")
    times = [schema.getTimeSampling().getSampleTime(sample) * 25 for sample in range(schema.getNumSamples())]
    np.testing.assert_allclose(np.delete(times, np.s_[3::4]), [f + shift for f in frames for shift in (-0.45, 0, 0.45)])
    np.testing.assert_allclose(times[3::4], times[4::4], rtol=0, atol=1e-6)
    assert_same_curves(cache.curves("hero", 1006.55 / 25), cache.curves("hero", 1007.45 / 25))
    dark = cache.curves("hero", 1001 / 25)
    assert (list(dark["counts"]), list(dark["width"])) == ([2], [0, 0])


def test_the_flash_and_the_contact_agree_with_the_events(fulmen, tmp_path):
    path, events = fulmen.bake(tmp_path, shots.flash(), "a.abc", "a.json")
    cache, events = Alembic(path), json.loads(events.read_text())
    strokes = [(event["kind"], event["frame"], event["position"]) for event in events["events"]]
    assert strokes == [("stroke", 1 + shots.CONTACT, [10, -20, 0]), ("restrike", 1 + shots.RESTRIKE, [10, -20, 0])]
    scales = [cache.matrix("hero_light", entry["frame"] / 24)[0, 0] for entry in events["flash"]]
    np.testing.assert_allclose(scales, [1 + entry["brightness"] for entry in events["flash"]], atol=1e-6)
    assert (len(scales), scales[0], round(scales[shots.CONTACT])) == (shots.LENGTH, 1, 2)


def copy_properties(source, target):
    for header in source.propertyheaders:
        name, old = header.getName(), source.getProperty(header.getName())
        if header.isCompound():
            copy_properties(old, Abc.OCompoundProperty(target, name, header.getMetaData()))
            continue
        kind = Abc.OArrayProperty if header.isArray() else Abc.OScalarProperty
        new = kind(target, name, header.getDataType(), header.getMetaData())
        new.setTimeSampling(old.getTimeSampling())
        for sample in old.samples:
            new.setValue(sample)


def copy_object(source, target):
    copy_properties(source.getProperties(), target.getProperties())
    for child in source.children:
        copy_object(child, Abc.OObject(target, child.getName(), child.getMetaData()))


def test_keys_and_hashes_are_the_librarys_own(fulmen, tmp_path):
    """The hashes cover every name, type, time and sample key, so a copy made by the library must get the same."""
    (path,) = fulmen.bake(tmp_path, shots.flash() + shots.output(geometry="both"), "a.abc")
    ours = Alembic(path).top
    archive = Abc.OArchive(str(tmp_path / "copy.abc"))
    copy_object(ours, archive.getTop())
    del archive
    copy = Alembic(tmp_path / "copy.abc").top
    assert (ours.getPropertiesHash(), ours.getChildrenHash()) == (copy.getPropertiesHash(), copy.getChildrenHash())
    assert path.stat().st_size <= 1.01 * (tmp_path / "copy.abc").stat().st_size


def test_any_name_gets_objects_of_its_own(fulmen, tmp_path):
    cache = Alembic(*fulmen.bake(tmp_path, shots.NAMED + shots.output(geometry="both"), "a.abc"))
    assert len(set(cache.names)) == 4 * len(shots.NAMES)
    notes = [AbcGeom.IXform(cache.top, name).getSchema().getUserProperties() for name in cache.names[::4]]
    assert [note.getProperty("effect").getValue() for note in notes] == shots.NAMES
