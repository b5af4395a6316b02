"""USD sets are where OpenUSD and Blender have them. FULMEN_USD names a folder of further stages to compare."""

import json
import os
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from pxr import Sdf, Tf, Usd, UsdGeom, UsdSkel, UsdUtils
from shapes import compare_faces, compare_lines, farthest
from test_usd_random import READER_PATIENCE, LineServer
from usd_shots import SHOTS
from usd_stages import PROP, STAGES, at, corners, layer, mesh
from usd_world import world_at

TIMES = [-3, 1, 2.5, 4, 6.25, 8.5, 9, 11, 17, 22.5, 40]
PUBLIC_FRAMES = [1, 30.5]
# OpenUSD hands on a rate of 0 or less, knots that do not fit a curve, and points that are not vectors.
MEANINGLESS_VALUES = ["its timeCodesPerSecond is", "a spline's knots must", "points must be of a type"]
STRIKE = "[[strike]]\nfrom = [0, 0, 99]\nto = [0, 0, 50]\nsteps = 16\n"


def write(folder, layers, suffix="usda"):
    """Has OpenUSD save the layers in a format, and gives the root's file."""
    for name, text in layers.items():
        saved, ending = Sdf.Layer.CreateAnonymous(".usda"), "usdc" if suffix == "usdz" else suffix
        assert saved.ImportFromString(text.replace(".usda", f".{ending}"))
        assert saved.Export(str(folder / f"{name}.{ending}"))
    if suffix == "usdz":
        with Sdf.ZipFileWriter.CreateNew(str(folder / "root.usdz")) as package:
            for name in sorted(layers, key=lambda name: name != "root"):
                package.AddFile(str(folder / f"{name}.usdc"), f"{name}.usdc")
                (folder / f"{name}.usdc").unlink()
    return folder / f"root.{suffix}"


def compare(path, poses, frames=TIMES):
    """Returns how many triangles were compared."""
    stage, total = Usd.Stage.Open(str(path)), 0
    for frame, pose in zip(frames, poses(path, frames=frames), strict=True):
        ours, (theirs, solids) = np.reshape(pose["triangles"], (-1, 3, 3)), world_at(stage, frame / 24)
        total += len(ours)
        if len(solids) == 0:
            compare_faces(ours, theirs, f"{path.name} on frame {frame}", 1e-5)
            continue
        # OpenUSD has no faces for a simple solid, so there our points must cover its meshes' and stay in its boxes.
        points, known = ours.reshape(-1, 3), np.concatenate([theirs.reshape(-1, 3), solids.reshape(-1, 3)])
        slack = 1e-5 * np.linalg.norm(np.ptp(known, axis=0))
        assert len(ours) > len(theirs)
        assert len(theirs) == 0 or farthest(theirs.reshape(-1, 3), points, points) < slack
        assert (points.min(0) > known.min(0) - slack).all()
        assert (points.max(0) < known.max(0) + slack).all()
    return total


@pytest.mark.parametrize("suffix", ["usda", "usdc", "usdz"])
@pytest.mark.parametrize("name", STAGES)
def test_a_composed_stage_is_where_openusd_has_it(name, suffix, poses, tmp_path):
    assert compare(write(tmp_path, STAGES[name], suffix), poses) > 0


@pytest.mark.parametrize("suffix", ["usda", "usdc"])
@pytest.mark.parametrize("name", SHOTS)
def test_an_edited_shot_is_where_openusd_has_it(name, suffix, poses, tmp_path):
    assert compare(write(tmp_path, SHOTS[name], suffix), poses) > 0


def test_old_type_names_and_a_repeated_variant_are_read(poses, tmp_path):
    variants = f'"big" {{ point3f[] points = {corners(5)} }}\n"big" {{ {at(0, 3).replace("double3", "Vec3d")} }}'
    body = 'def "A" (references = </B>; prepend variantSets = "size"; variants = { string size = "big" }) {\n'
    body += f'variantSet "size" = {{\n{variants} }} }}\n{mesh("B").replace("point3f", "PointFloat")}'
    (tmp_path / "root.usda").write_text(layer(body))
    assert compare(tmp_path / "root.usda", poses, [1]) == 8


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_as_it_was_typed_is_the_same(name, poses, tmp_path):
    for file, text in STAGES[name].items():
        (tmp_path / f"{file}.usda").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", " # note]\r\n").encode())
    (tmp_path / "saved").mkdir()
    assert poses(tmp_path / "root.usda") == poses(write(tmp_path / "saved", STAGES[name]))


@pytest.mark.parametrize("suffix", ["usda", "usdc", "usdz"])
def test_blenders_usd_and_alembic_hold_the_same_set(suffix, exports, poses):
    abc, frames = exports[0], range(1, 7)
    for name in ["", "Rig", "Rock", "Yard.U", "Arm", "Bezier", "Ring", "Poly", "Strike.Target", "Cam"]:
        both = zip(poses(abc.with_suffix(f".{suffix}"), name, frames), poses(abc, name, frames), strict=True)
        for frame, (ours, theirs) in zip(frames, both, strict=True):
            where = f"{name!r} on frame {frame}"
            compare_faces(np.array(ours["triangles"]), np.array(theirs["triangles"]), where, 1e-5)
            segments = [pair for line in theirs["lines"] for pair in zip(line, line[1:], strict=False)]
            compare_lines(ours["lines"], np.array(segments), where, 1e-5)
            if name:
                assert ours["pivot"][3] == pytest.approx(theirs["pivot"][3], abs=1e-4), where
            if name == "Cam":
                assert np.array(ours["camera"]["axes"]) == pytest.approx(np.array(theirs["camera"]["axes"]), abs=1e-5)
                assert ours["camera"]["zoom"] == pytest.approx(theirs["camera"]["zoom"])


SOLIDS = {
    "Cube": ("double size = 3", 27),
    "Sphere": ("double radius = 2", 32 / 3 * np.pi),
    "Cone": ("double height = 3", np.pi),
    "Cylinder": ("double radius = 0.5", np.pi / 2),
    "Cylinder_1": ("double radiusTop = 2", 14 / 3 * np.pi),
    "Capsule": ("double height = 2", 2 / 3 * np.pi),
    "Capsule_1": ("double radiusTop = 0.8\ndouble radiusBottom = 0.8", np.pi * 0.64 * (1 + 3.2 / 3)),
    "Plane": ("double width = 5", 0),
}


@pytest.mark.parametrize("axis", "XYZ")
@pytest.mark.parametrize("kind", SOLIDS)
def test_a_simple_solid_fills_its_extent(kind, axis, poses, tmp_path):
    keys, volume = SOLIDS[kind]
    path = write(tmp_path, {"root": layer(f'def {kind} "A" {{ {keys}\nuniform token axis = "{axis}" }}')})
    triangles, ((box,)) = np.array(poses(path, frames=[1])[0]["triangles"]), world_at(Usd.Stage.Open(str(path)), 0)[1]
    assert [triangles.min((0, 1)), triangles.max((0, 1))] == pytest.approx(np.array([box.min(0), box.max(0)]), abs=1e-5)
    assert np.linalg.det(triangles).sum() / 6 == pytest.approx(volume, rel=0.01, abs=1e-6)


def test_layers_are_found_on_the_search_path_and_in_packages(poses, tmp_path, monkeypatch):
    for folder in ("library", "shot"):
        (tmp_path / folder).mkdir()
    plain = write(tmp_path / "library", {"root": PROP})
    UsdUtils.CreateNewUsdzPackage(str(plain), str(tmp_path / "library/prop.usdz"))
    monkeypatch.setenv("PXR_AR_DEFAULT_SEARCH_PATH", str(tmp_path / "library"))
    for asset in ("root.usda", "prop.usdz", "prop.usdz[root.usda]", "../library/prop.usdz"):
        (tmp_path / "shot/a.usda").write_text(layer(f'def "A" (references = @{asset}@) {{}}'))
        assert [pose["triangles"] for pose in poses(tmp_path / "shot/a.usda")] == [
            it["triangles"] for it in poses(plain)
        ]


def test_the_stages_axis_units_and_rate_are_honoured(fulmen, tmp_path):
    keys = "double3 xformOp:translate.timeSamples = {1001: (0, 0, 0), 1011: (1000, 200, 300)}\n"
    keys += 'uniform token[] xformOpOrder = ["xformOp:translate"]'
    write(
        tmp_path,
        {"root": layer(f'def Xform "Mark" {{ {keys} }}', "metersPerUnit = 0.01\ntimeCodesPerSecond = 25")},
        "usd",
    )
    scene = 'frames = "1001-1012"\nobjects.mark.file = "root.usd"\n'
    scene += '[[strike]]\nfrom = [0, 0, 50]\nto = "mark"\nframe = 1006\nsteps = 16'
    events = json.loads(fulmen.bake(tmp_path, scene, "a.json")[0].read_text())
    assert (events["fps"], events["events"][0]["position"]) == (25, pytest.approx([5, -1.5, 1]))


def test_a_change_to_any_layer_makes_a_bake_stale(fulmen, tmp_path):
    layers = STAGES["clips behind a reference"]
    write(tmp_path, layers)
    fulmen.bake(tmp_path, f'objects.set.file = "root.usda"\n{STRIKE}avoid = ["set"]', "a.abc")
    for name in layers:
        path = tmp_path / f"{name}.usda"
        text = path.read_text()
        fulmen.run("check", "scene.toml", "-oa.abc", cwd=tmp_path)
        path.write_text(text + "\n")
        assert "stale" in fulmen.run("check", "scene.toml", "-oa.abc", cwd=tmp_path, status=1).stdout, name
        path.write_text(text)


def test_a_proxy_counts_when_it_is_named(poses, tmp_path):
    proxy = 'uniform token purpose = "proxy"\n'
    path = write(tmp_path, {"root": layer(f'def Xform "Low" {{ {proxy}{mesh("A", proxy)}{mesh("B", at(3))} }}')})
    assert [len(poses(path, name, [1])[0]["triangles"]) for name in ("", "Low", "A")] == [0, 8, 4]


def test_a_joint_is_a_locator(poses, tmp_path):
    stage = Usd.Stage.Open(str(write(tmp_path, STAGES["skinning"])))
    cache = UsdSkel.Cache()
    query = cache.GetSkelQuery(UsdSkel.Skeleton(stage.GetPrimAtPath("/Rig/Bones")))
    x, y, z = query.ComputeJointWorldTransforms(UsdGeom.XformCache(9))[2].ExtractTranslation()
    assert poses(tmp_path / "root.usda", "Toe", [9])[0]["pivot"][3] == pytest.approx([x, -z, y], abs=1e-5)


def has_fault_for_openusd(stage):
    """Whether OpenUSD fails on a part of the stage: an arc, a volume's file or the instances of a point instancer."""
    # This build of OpenUSD has no MaterialX, and a set needs none.
    if any(".mtlx" not in str(error) for error in stage.GetCompositionErrors()):
        return True
    time = Usd.TimeCode.EarliestTime()
    for prim in stage.Traverse():
        file = prim.GetAttribute("filePath").Get(time) if prim.GetTypeName() == "OpenVDBAsset" else None
        if file and not file.resolvedPath:
            return True
        instancer = UsdGeom.PointInstancer(prim)
        if instancer and instancer.GetInstanceCount(time) and not instancer.ComputeInstanceTransformsAtTime(time, time):
            return True
    return False


def public_outcome(path, answer):
    """How Fulmen's answer for a stage compares with OpenUSD. Raises an AssertionError if the geometry differs."""
    assert answer is not None, "there was no answer"
    try:
        stage = Usd.Stage.Open(str(path))
    except Tf.ErrorException:
        return "refused, as in OpenUSD" if "error" in answer else "read, although OpenUSD cannot open it"
    if "error" not in answer:
        types = {prim.GetTypeName() for prim in stage.Traverse()}
        if "Volume" in types and types.isdisjoint(["Mesh", *SOLIDS]):
            return "read, with only volumes, for which OpenUSD has no faces"
        solids = [UsdGeom.Boundable(prim) for prim in stage.Traverse() if prim.GetTypeName() in SOLIDS]
        if not all(UsdGeom.Boundable.ComputeExtentFromPlugins(solid, 0) for solid in solids):
            return "read, although OpenUSD cannot size a solid"
        compare(path, lambda *_, **__: answer["poses"], PUBLIC_FRAMES)
        return "read rightly"
    if has_fault_for_openusd(stage):
        return "refused, as in OpenUSD"
    assert any(words in answer["error"] for words in MEANINGLESS_VALUES), answer["error"]
    return "refused for a value that means nothing"


def test_public_stages_are_where_openusd_has_them(pose_program):
    if "FULMEN_USD" not in os.environ:
        pytest.skip("FULMEN_USD is not set, so there are no public stages to compare")
    reader = LineServer([pose_program, "-", ",".join(str(frame / 24) for frame in PUBLIC_FRAMES)], READER_PATIENCE)
    counts = Counter()
    failures = []
    for path in sorted(filter(Path.is_file, Path(os.environ["FULMEN_USD"]).rglob("*.usd*"))):
        try:
            counts[public_outcome(path, reader.ask(path))] += 1
        except AssertionError as failure:
            failures.append(f"{path}: {str(failure)[:400]}")
    reader.stop()
    print(dict(counts))
    assert counts["read rightly"] > 0
    assert not failures, "\n".join(failures)
