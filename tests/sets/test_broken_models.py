"""A broken or hostile model exits 2 and is named, within 4 GB and 5 seconds of processor time."""

import base64
import json
import math
import random
import struct
from pathlib import Path

import pytest

resource = pytest.importorskip("resource", reason="this system cannot cap a process's memory")

MODELS = Path(__file__).parents[2] / "crates" / "fulmen-io" / "tests" / "models"
WHOLE = {path.name.removeprefix("set."): path.read_bytes() for path in sorted(MODELS.iterdir())}
BILLIONS = 4_000_000_000


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
    # Processor time, so that a busy machine does not fail the test.
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))


def gltf(points=3, numbers=(0, 0, 0, 1, 0, 0, 0, 1, 0), view=0, **changes):
    data = struct.pack(f"<{len(numbers)}f", *numbers)
    document = {
        "asset": {"version": "2.0"},
        "buffers": [{"byteLength": len(data), "uri": "data:;base64," + base64.b64encode(data).decode()}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "accessors": [{"bufferView": view, "componentType": 5126, "type": "VEC3", "count": points}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "nodes": [{"mesh": 0}],
    }
    return json.dumps(document | changes).encode()


def ply(vertices, faces, body):
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {vertices}\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz")
    return f"{header}element face {faces}\nproperty list uint int vertex_inrngs\nend_header\n".encode() + body


def word(data, at):
    return struct.unpack_from("<Q", data, at)[0]


def abc_with(at, value):
    return WHOLE["abc"][:at] + struct.pack("<Q", value) + WHOLE["abc"][at + 8 :]


def swapped(suffix, layout, old, new):
    old, new = (struct.pack(layout, *values) for values in (old, new))
    assert old in WHOLE[suffix]
    return WHOLE[suffix].replace(old, new)


def scribble(corners):
    """One face that crosses itself everywhere."""
    rng = random.Random(1)
    points = "".join(f"v {rng.random()} {rng.random()} 0\n" for _ in range(corners))
    return f"{points}f {' '.join(map(str, range(1, corners + 1)))}\n".encode()


def usda(body, metadata=""):
    return f"#usda 1.0\n(\n{metadata}\n)\n{body}\n".encode()


def usd_mesh(points="(0, 0, 0), (1, 0, 0), (0, 1, 0)", counts=3, indices="0, 1, 2"):
    lines = f"point3f[] points = [{points}]\nint[] faceVertexCounts = [{counts}]\nint[] faceVertexIndices = [{indices}]"
    return f'def Mesh "a" {{\n{lines}\n}}\n'


def usdc_with(section, offset, value):
    """With one word of a section changed."""
    data = WHOLE["usdc"]
    at = word(data, data.rindex(section + b"\0") + 16) + offset
    return data[:at] + struct.pack("<Q", value) + data[at + 8 :]


def doubling(children):
    """Forty classes, each made of the next one twice."""
    return "".join(f'class "c{n}" {children(f"</c{n + 1}>")}\n' for n in range(40)) + 'class "c40" {}\n'


def instancer(name, prototype, count):
    lines = f"int[] protoIndices = [{'0,' * count}]\npoint3f[] positions = [{'(0,0,0),' * count}]"
    return f'def PointInstancer "{name}" {{\nrel prototypes = </{prototype}>\n{lines}\n}}\n'


TOP = word(WHOLE["abc"], word(WHOLE["abc"], 8) + 24)
BROKEN = {
    **{f"empty.{suffix}": b"" for suffix in [*WHOLE, "gltf", "usda"]},
    **{f"noise.{suffix}": random.Random(2).randbytes(5000) for suffix in [*WHOLE, "gltf", "usda"]},
    **{f"half.{suffix}": data[: len(data) // 2] for suffix, data in WHOLE.items() if suffix != "obj"},
    "half.obj": WHOLE["obj"][: WHOLE["obj"].rindex(b"\nv ") + 5],
    "half.gltf": gltf()[:-40],
    "billions.abc": abc_with(TOP, BILLIONS),
    "billions.glb": WHOLE["glb"][:12] + struct.pack("<I", BILLIONS) + WHOLE["glb"][16:],
    "billions.gltf": gltf(BILLIONS),
    "billions-of-zeros.gltf": gltf(BILLIONS, view=None),
    "billions-of-copies.gltf": gltf(
        3_000_000, view=None, meshes=[{"primitives": [{"attributes": {"POSITION": 0}}]}] * 999
    ),
    "millions-of-nodes.gltf": b'{"nodes": [' + b"{}," * 5_000_000 + b"{}]}",
    "billions-of-vertices.ply": ply(BILLIONS, 1, bytes(64)),
    "billions-of-faces.ply": ply(3, BILLIONS, bytes(64)),
    "billions-of-corners.ply": ply(3, 1, bytes(36) + struct.pack("<I", BILLIONS) + bytes(64)),
    "billions.stl": WHOLE["stl"][:80] + struct.pack("<I", BILLIONS) + WHOLE["stl"][84:],
    "cycle.abc": abc_with(TOP + 16, TOP),
    "cycle.gltf": gltf(nodes=[{"children": [1]}, {"children": [0], "mesh": 0}]),
    "nested.gltf": b'{"nodes": ' + b"[" * 1_000_000,
    "nan.abc": swapped("abc", "<3f", (3, 0, -3), (3, math.nan, -3)),
    "nan.gltf": gltf(numbers=[math.nan] * 9),
    "infinite.gltf": gltf(numbers=[math.inf] * 9),
    "infinite.obj": b"v inf 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n",
    "nan.ply": ply(3, 1, struct.pack("<9f4i", *[math.nan] * 9, 3, 0, 1, 2)),
    "nan.stl": WHOLE["stl"][:96] + struct.pack("<f", math.nan) + WHOLE["stl"][100:],
    "index.abc": swapped("abc", "<4i", (8, 9, 1, 0), (8, 99, 1, 0)),
    "index.gltf": gltf(meshes=[{"primitives": [{"attributes": {"POSITION": BILLIONS}}]}]),
    "index.obj": b"v 0 0 0\nf 1 2 4000000000\n",
    "index.ply": ply(3, 1, bytes(36) + struct.pack("<4i", 3, 0, 1, 3)),
    "scribble.obj": scribble(100_000),
    **{
        f"billions-of-{section.decode()}-{offset}.usdc": usdc_with(section, offset, BILLIONS)
        for section in (b"TOKENS", b"STRINGS", b"FIELDS", b"FIELDSETS", b"PATHS", b"SPECS")
        for offset in ((0,) if section == b"STRINGS" else (0, 8))
    },
    "old.usdc": WHOLE["usdc"][:9] + b"\x01" + WHOLE["usdc"][10:],
    "billions-of-prims.usda": usda(
        doubling(lambda next_: f'{{\ndef "a" (references = {next_}) {{}}\ndef "b" (references = {next_}) {{}}\n}}')
        + 'def "top" (references = </c0>) {}'
    ),
    "billions-of-arcs.usda": usda(
        doubling(lambda next_: f"(references = [{next_}, {next_} (offset = 1)]) {{}}")
        + 'def "top" (references = </c0>) {}'
    ),
    "billions-of-instances.usda": usda(usd_mesh() + instancer("b", "a", 2000) + instancer("c", "b", 20_000)),
    "cycle.usda": usda('def "a" (references = @./cycle.usda@</a>) {}'),
    "own-sublayer.usda": usda(usd_mesh(), "subLayers = [@./own-sublayer.usda@]"),
    "own-ancestor.usda": usda('def "a" {\ndef "b" (references = </a>) {}\n}'),
    "nested-prims.usda": usda('def "a" {\n' * 100_000),
    "nested-values.usda": usda("", "customLayerData = " + "{ dictionary a = " * 100_000),
    "nested-expression.usda": usda(f'def "a" (references = @`{"not(" * 1000}`@) {{}}'),
    "nan.usda": usda(usd_mesh("(nan, 0, 0), (1, 0, 0), (0, 1, 0)")),
    "short-point.usda": usda(usd_mesh("(0, 0), (1, 0, 0), (0, 1, 0)")),
    "index.usda": usda(usd_mesh(indices="0, 1, 3")),
    "billions-of-corners.usda": usda(usd_mesh(counts=BILLIONS)),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_model_is_refused_by_name(name, fulmen, tmp_path):
    (tmp_path / name).write_bytes(BROKEN[name])
    scene = f"objects.set.file = '{name}'\n[[strike]]\nfrom = [0, 0, 99]\nto = [0, 0, 50]\navoid = ['set']"
    (tmp_path / "scene.toml").write_text(scene)
    for command in (["info", name], ["bake", "scene.toml", "-o", "bolt.abc", "--threads", "2"]):
        message = fulmen.run(*command, status=2, cwd=tmp_path, preexec_fn=capped).stderr
        assert name in message and "panicked" not in message


def test_billions_of_instanced_faces_with_no_area_are_read_in_time_and_are_no_obstacle(fulmen, tmp_path):
    (tmp_path / "set.gltf").write_bytes(gltf(300_000, view=None, nodes=[{"mesh": 0}] * 20_000))
    scene = "objects.set.file = 'set.gltf'\n[[strike]]\nfrom = [0, 0, 99]\nto = [0, 0, 50]\navoid = ['set']"
    (tmp_path / "scene.toml").write_text(scene)
    assert "hidden" in fulmen.run("info", "set.gltf", cwd=tmp_path, preexec_fn=capped).stdout
    refusal = fulmen.run("bake", "scene.toml", "-o", "bolt.abc", status=2, cwd=tmp_path, preexec_fn=capped).stderr
    assert "`set` has no faces" in refusal


def test_the_worst_face_under_the_limit_is_read_in_time(fulmen, tmp_path):
    (tmp_path / "face.obj").write_bytes(scribble(10_000))
    assert "triangles" in fulmen.run("info", tmp_path / "face.obj", preexec_fn=capped).stdout
