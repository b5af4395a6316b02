"""Reads the geometry of the artist's objects as the viewport evaluates it, and dumps it for the worker process.

A "dump" is a file of raw arrays, with one sample of the geometry for each frame. A "mask" is a vertex group or an
attribute whose weights say where on a surface arcs may run.
"""

import hashlib
from dataclasses import dataclass, field, replace
from typing import IO

import bpy
import numpy as np
from bpy.types import Depsgraph, Object

from ..common.data import Array, column
from ..common.errors import FulmenError
from . import evaluation

# The types of object that Blender can turn into a mesh.
_MESHABLE_TYPES = ("MESH", "CURVE", "SURFACE", "FONT", "META")
# Blender's Z is up. A dump has Y up, as Alembic has.
_TO_Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
# In a dump, this stands in place of the length of an array that is the same as in the sample before.
_UNCHANGED = -1
# `Shape.measure` adds this to each coordinate, so that mirroring a point changes the result too. Saved bakes hold
# measures, so it must not change.
_MEASURE_OFFSET = 0.37


class NoShapeError(FulmenError):
    """An object has none of the faces or the lines that are wanted of it."""


def _no_indices() -> Array:
    return np.empty(0, np.int32)


def _no_points() -> Array:
    return np.empty((0, 3), np.float32)


@dataclass
class Shape:
    """An object's geometry on one frame: triangles, or lines."""

    # From the object's own space to the world.
    matrix: Array
    # In the object's own space, so that a dump holds them only once for an object that moves rigidly.
    points: Array = field(default_factory=_no_points)
    # For triangles, the index of the point at each corner. For lines, each line's count of points.
    integers: Array = field(default_factory=_no_indices)
    # An array that changes only if the faces do. The triangles cannot tell that, since Blender may cut a deforming
    # face differently on each frame. Such a change would move any end of the lightning that is anchored to a triangle.
    topology: Array = field(default_factory=_no_indices)
    # The `session_uid` of each object that it instances.
    instanced: frozenset[int] = frozenset()
    # A mask's weight at each point. It is empty if no mask is wanted.
    weights: Array = field(default_factory=lambda: np.empty(0, np.float32))

    def digest(self) -> str:
        arrays = (self.matrix, self.points, self.integers, self.weights)
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()

    def measure(self) -> list[float]:
        """Numbers that change with an edit of the mesh. Unlike a hash, they hardly change with rounding errors."""
        mean_size = np.abs(self.points + _MEASURE_OFFSET).mean(dtype=float)
        return [len(self.points), float(mean_size + self.weights.sum(dtype=float))]

    def equals(self, other: "Shape") -> bool:
        names = ("matrix", "points", "topology", "weights")
        return self is other or all(np.array_equal(getattr(self, name), getattr(other, name)) for name in names)

    def with_triangles_of(self, earlier: "Shape") -> "Shape":
        """This shape with the triangles of the shape on an earlier frame, if that has the same faces."""
        if np.array_equal(self.topology, earlier.topology):
            return replace(self, integers=earlier.integers)
        return self

    def dump(self, file: IO[bytes], previous: "Shape | None") -> None:
        """Appends a sample: the matrix by columns, and then the points, the integers and the weights."""
        matrix = _TO_Y_UP @ self.matrix @ _TO_Y_UP.T
        file.write(matrix.T.tobytes())
        points = (self.points @ _TO_Y_UP[:3, :3].T).astype(np.float32)
        integers = self.integers.astype(np.int32)
        _dump_array(file, points, previous is not None and np.array_equal(previous.points, self.points))
        _dump_array(file, integers, previous is not None and np.array_equal(previous.topology, self.topology))
        _dump_array(file, self.weights, previous is not None and np.array_equal(previous.weights, self.weights))


def _dump_array(file: IO[bytes], array: Array, is_unchanged: bool) -> None:
    if is_unchanged:
        file.write(np.int64(_UNCHANGED).tobytes())
    else:
        file.write(np.int64(len(array)).tobytes())
        file.write(array.tobytes())


def has_geometry(obj: Object) -> bool:
    """False for an object that stands for a point, such as an empty or a camera."""
    return obj.type in (*_MESHABLE_TYPES, "CURVES", "POINTCLOUD", "VOLUME") or obj.instance_type != "NONE"


def may_move(obj: Object | None) -> bool:
    """False only for an object that is surely the same on every frame, unless a script moves it."""
    if obj is None:
        return False
    if obj.constraints or obj.modifiers or obj.rigid_body or obj.instance_type != "NONE":
        return True
    if obj.type == "VOLUME" and obj.data.is_sequence:
        return True
    # A metaball is shaped by the others of its family.
    if obj.type == "META" or any(block.animation_data for block in animatable_blocks(obj)):
        return True
    shaping_curves = [getattr(obj.data, name, None) for name in ("bevel_object", "taper_object", "follow_curve")]
    return any(map(may_move, [obj.parent, *shaping_curves]))


def is_plain_mesh_unchanged(evaluated: Object, shape: Shape) -> bool:
    """Whether a mesh with no modifiers still has a shape that was read from it. This is far quicker than reading it."""
    if evaluated.type != "MESH" or len(shape.weights) or len(evaluated.data.loops) != len(shape.topology):
        return False
    points = column(evaluated.data.attributes["position"].data, "vector", np.float32, 3)
    return np.array_equal(evaluated.matrix_world, shape.matrix) and np.array_equal(points, shape.points)


def animatable_blocks(obj: Object) -> list[bpy.types.ID]:
    """The data-blocks whose keyframes move or shape an object: the object, its data and its shape keys."""
    blocks = [obj, obj.data, getattr(obj.data, "shape_keys", None)]
    return [block for block in blocks if block]


def is_wire(obj: Object) -> bool:
    """Whether an object is curves with no surface."""
    if obj.type != "CURVE":
        return obj.type == "CURVES"
    curve = obj.data
    is_filled = curve.dimensions == "2D" and curve.fill_mode != "NONE"
    has_thickness = curve.bevel_depth or curve.bevel_object or curve.extrude
    return not (is_filled or has_thickness or obj.modifiers)


def mask_names(obj: Object | None) -> list[str]:
    """The names of a mesh's vertex groups and color attributes, any of which can be a mask."""
    if obj is None or obj.type != "MESH":
        return []
    return [mask.name for mask in (*obj.vertex_groups, *obj.data.color_attributes)]


def _mask_weights(obj: Object, mesh: bpy.types.Mesh, name: str, corner_points: Array) -> Array:
    """The value of a vertex group or an attribute at each point. A color counts by its brightest channel."""
    if group := obj.vertex_groups.get(name):
        weights = [
            sum(member.weight for member in vertex.groups if member.group == group.index) for vertex in mesh.vertices
        ]
        return np.array(weights, np.float32)
    attribute = mesh.attributes.get(name)
    data_type = attribute.data_type if attribute and attribute.domain in ("POINT", "CORNER") else None
    if data_type in ("FLOAT", "BOOLEAN"):
        values = column(attribute.data, "value", np.float32, 1).ravel()
    elif data_type in ("FLOAT_COLOR", "BYTE_COLOR"):
        values = column(attribute.data, "color", np.float32, 4)[:, :3].max(axis=1)
    else:
        raise FulmenError(f"Mask: {obj.name} has no vertex group or color attribute called {name}")
    if attribute.domain == "CORNER":
        # A point gets the mean of its corners.
        totals = np.bincount(corner_points, values, minlength=len(mesh.vertices))
        corner_counts = np.bincount(corner_points, minlength=len(mesh.vertices))
        values = totals / corner_counts.clip(1)
    return np.asarray(values, np.float32)


def _own_triangles(evaluated: Object, mask: str = "") -> Shape:
    """The triangles of an evaluated object, without those that it instances."""
    shape = Shape(np.array(evaluated.matrix_world, float))
    mesh = evaluated.to_mesh() if evaluated.type in _MESHABLE_TYPES else None
    if mesh is not None and mesh.vertices:
        mesh.calc_loop_triangles()
        # Blender copies an attribute's array whole if it is asked for the array's own type. Reading `mesh.vertices`
        # and `mesh.loops` takes twenty times as long.
        shape.points = column(mesh.attributes["position"].data, "vector", np.float32, 3)
        if corners := mesh.attributes.get(".corner_vert"):
            shape.topology = column(corners.data, "value", np.int32, 1).ravel()
        triangle_corners = column(mesh.loop_triangles, "loops", np.uint32, 3).ravel()
        shape.integers = shape.topology[triangle_corners]
        if mask:
            shape.weights = _mask_weights(evaluated, mesh, mask, shape.topology)
    # An empty mesh must be cleared too. The object's instances would share it, and Blender would free it twice.
    evaluated.to_mesh_clear()
    return shape


def _instances(obj: Object, depsgraph: Depsgraph) -> list[Shape]:
    """The triangles of each instance that an object makes, with the points in that object's space."""
    maker = evaluation.instance_of(obj, depsgraph)
    if maker is None:
        return []
    to_local = np.linalg.pinv(np.array(maker.matrix_world, float))
    shapes_by_data: dict[int, Shape] = {}
    shapes = []
    for instance in depsgraph.object_instances:
        if not maker.makes(instance) or instance.object.type not in _MESHABLE_TYPES:
            continue
        data_address = instance.object.data.as_pointer()
        if data_address not in shapes_by_data:
            shapes_by_data[data_address] = _own_triangles(instance.object)
        shape = shapes_by_data[data_address]
        transform = to_local @ np.array(instance.matrix_world, float)
        points = (shape.points @ transform[:3, :3].T + transform[:3, 3]).astype(np.float32)
        # A mirrored instance would be inside out, so the order of its corners is reversed.
        is_mirrored = np.linalg.det(transform) < 0
        corners = shape.integers[::-1] if is_mirrored else shape.integers
        instanced = frozenset([instance.object.original.session_uid])
        shapes.append(replace(shape, points=points, integers=corners, instanced=instanced))
    return shapes


def solid(obj: Object, depsgraph: Depsgraph, mask: str = "") -> Shape:
    """The triangles of an object after its modifiers, and of all that it instances."""
    own = _own_triangles(obj.evaluated_get(depsgraph), mask)
    pieces = _instances(obj, depsgraph)
    instanced = frozenset(uid for piece in pieces for uid in piece.instanced)
    # The surface of a curve or a text comes as an instance of the object itself, and must not be added twice.
    is_among_instances = obj.type != "MESH" and obj.session_uid in instanced
    is_rendered = obj.show_instancer_for_render or not instanced
    if is_rendered and not is_among_instances:
        pieces.append(own)

    first_points = np.cumsum([0] + [len(piece.points) for piece in pieces[:-1]])
    corners = np.concatenate([piece.integers + first for piece, first in zip(pieces, first_points, strict=True)])
    if len(corners) == 0:
        raise NoShapeError(f"{obj.name} has no faces. Choose a mesh, or an empty for a point")
    points = np.concatenate([piece.points for piece in pieces])
    topology = np.concatenate([piece.topology for piece in pieces])
    weights = own.weights
    if mask:
        # The object's own points come last, and the instances before them get a weight of 0.
        weights = np.pad(own.weights, (len(points), 0))[-len(points) :]
    return Shape(own.matrix, points, corners, topology, instanced, weights)


def bounding_box(obj: Object, depsgraph: Depsgraph) -> Shape:
    """The eight corners of a volume's bounds. They are not dumped, and serve only to tell when it has changed."""
    evaluated = obj.evaluated_get(depsgraph)
    return Shape(np.array(evaluated.matrix_world, float), np.array(evaluated.bound_box, np.float32))


def lines(obj: Object, depsgraph: Depsgraph) -> Shape:
    """The splines of a curve, the outline of a text, or the loose edges of a mesh."""
    evaluated = obj.evaluated_get(depsgraph)
    if obj.type == "CURVES":
        points = column(evaluated.data.points, "position", np.float32, 3)
        counts = column(evaluated.data.curves, "points_length", np.int32, 1).ravel()
    else:
        vertices, edges = _loose_edges(evaluated)
        polylines = _joined(edges.tolist())
        points = vertices[[vertex for polyline in polylines for vertex in polyline]]
        counts = np.array([len(polyline) for polyline in polylines])
    if len(counts) == 0:
        raise NoShapeError(f"{obj.name} has no line to follow. Choose a curve, or a mesh with edges alone")
    return Shape(np.array(evaluated.matrix_world, float), points, integers=counts, topology=counts)


def _loose_edges(evaluated: Object) -> tuple[Array, Array]:
    """An object's vertices, and its edges that belong to no face."""
    mesh = evaluated.to_mesh() if evaluated.type in _MESHABLE_TYPES else None
    if mesh is None:
        return _no_points(), np.empty((0, 2), np.int32)
    is_loose = column(mesh.edges, "is_loose", bool, 1).ravel()
    vertices = column(mesh.vertices, "co", np.float32, 3)
    edges = column(mesh.edges, "vertices", np.int32, 2)[is_loose]
    evaluated.to_mesh_clear()
    if len(edges) == 0 and evaluated.type in ("CURVE", "FONT"):
        return _bare_curve(evaluated.original.data)
    return vertices, edges


def _bare_curve(curve: bpy.types.Curve) -> tuple[Array, Array]:
    """The vertices and edges of a curve or a text without its bevel and its fill."""
    bare = curve.copy()
    bare.bevel_mode = "ROUND"
    bare.bevel_depth = 0
    bare.extrude = 0
    if isinstance(bare, bpy.types.TextCurve):
        bare.fill_mode = "NONE"
    else:
        bare.dimensions = "3D"
    holder = bpy.data.objects.new("", bare)
    mesh = holder.to_mesh()
    vertices = column(mesh.vertices, "co", np.float32, 3)
    edges = column(mesh.edges, "vertices", np.int32, 2)
    bpy.data.batch_remove([holder, bare])
    return vertices, edges


def _joined(edges: list[list[int]]) -> list[list[int]]:
    """Joins edges end to end into polylines, each a list of vertices."""
    # The edges of each vertex that no polyline has used yet.
    neighbours: dict[int, list[int]] = {}
    for start, end in edges:
        neighbours.setdefault(start, []).append(end)
        neighbours.setdefault(end, []).append(start)
    # Loose ends come first, and the lowest index first, so that a curve keeps its direction.
    starts = sorted(neighbours, key=lambda vertex: (len(neighbours[vertex]) != 1, vertex))
    polylines = []
    for start in starts:
        while neighbours[start]:
            polyline = [start]
            vertex = start
            while neighbours[vertex]:
                following = neighbours[vertex].pop(0)
                neighbours[following].remove(vertex)
                polyline.append(following)
                vertex = following
            polylines.append(polyline)
    return polylines
