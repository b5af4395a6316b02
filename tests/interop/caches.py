"""Reads caches with the Alembic library and OpenUSD, and glTF by its specification, into NumPy arrays."""

import json
import struct

import numpy as np
from alembic3d import Abc, AbcGeom
from pxr import UsdGeom
from shots import ATTRIBUTES

# A reader that blends the two equal samples of a frame in `f32` can be out by the last bit or two.
BLENDED = 2.0**-22


def z_up(points):
    return points[:, [0, 2, 1]] * [1, -1, 1]


def array(values):
    """An array of the Alembic library's."""
    parts = [getattr(values, part) for part in "xyzrgb" if hasattr(values, part)]
    return np.stack([array(part) for part in parts], axis=1) if parts else np.array(list(values))


class Alembic:
    def __init__(self, path):
        self.archive = Abc.IArchive(str(path))
        self.top = self.archive.getTop()
        self.names = [child.getName() for child in self.top.children]

    def schema(self, name):
        parent = self.top.getChild(name)
        header = parent.getChildHeader(0)
        kind = AbcGeom.ICurves if AbcGeom.ICurves.matches(header) else AbcGeom.IPolyMesh
        return kind(parent, header.getName()).getSchema()

    def matrix(self, name, seconds=0.0):
        matrix = AbcGeom.IXform(self.top, name).getSchema().getValue(Abc.ISampleSelector(seconds)).getMatrix()
        return np.array([[matrix[row][column] for column in range(4)] for row in range(4)])

    def points(self, name, seconds=0.0):
        """In world space, Z-up."""
        local = array(self.schema(name).getValue(Abc.ISampleSelector(seconds)).getPositions()).reshape(-1, 3)
        matrix = self.matrix(name, seconds)
        return z_up(local @ matrix[:3, :3] + matrix[3, :3])

    def params(self, name, seconds=0.0):
        """The arbitrary parameters, with their indices applied."""
        params, found = self.schema(name).getArbGeomParams(), {}
        for header in params.propertyheaders:
            kinds = [AbcGeom.IFloatGeomParam, AbcGeom.IInt32GeomParam, AbcGeom.IV2fGeomParam, AbcGeom.IC3fGeomParam]
            param = next(kind for kind in kinds if kind.matches(header))(params, header.getName())
            sample = param.getIndexedValue(Abc.ISampleSelector(seconds))
            values = array(sample.getVals())
            found[header.getName()] = values[array(sample.getIndices()).astype(int)] if param.isIndexed() else values
        return found

    def curves(self, name="hero", seconds=0.0):
        """Points, counts, and each attribute for every point."""
        schema, selector = self.schema(name), Abc.ISampleSelector(seconds)
        widths = array(schema.getWidthsParam().getExpandedValue(selector).getVals())
        counts = array(schema.getValue(selector).getCurvesNumVertices())
        return per_point(self.points(name, seconds), counts, self.params(name, seconds) | {"width": widths})

    def faces(self, name, seconds=0.0):
        sample = self.schema(name).getValue(Abc.ISampleSelector(seconds))
        return array(sample.getFaceCounts()), array(sample.getFaceIndices())


def per_point(points, counts, attributes):
    spread = {name: np.repeat(all_, counts) if len(all_) == len(counts) else all_ for name, all_ in attributes.items()}
    return {"points": points, "counts": counts} | spread


def usd_curves(stage, time, name="hero"):
    """As `Alembic.curves`, in the stage's own axes."""
    curves = UsdGeom.BasisCurves(stage.GetPrimAtPath(f"/lightning/{name}"))
    matrix = np.array(curves.ComputeLocalToWorldTransform(time))
    points = np.array(curves.GetPointsAttr().Get(time)) @ matrix[:3, :3] + matrix[3, :3]
    primvars = UsdGeom.PrimvarsAPI(curves).GetAuthoredPrimvars()
    attributes = {primvar.GetPrimvarName(): np.array(primvar.Get(time)) for primvar in primvars}
    widths = np.array(curves.GetWidthsAttr().Get(time))
    return per_point(points, np.array(curves.GetCurveVertexCountsAttr().Get(time)), attributes | {"width": widths})


def assert_same_curves(found, expected, tolerance=0.0):
    np.testing.assert_array_equal(found["counts"], expected["counts"])
    np.testing.assert_allclose(found["points"], expected["points"], rtol=tolerance)
    for name in ATTRIBUTES:
        np.testing.assert_array_equal(found[name], expected[name], err_msg=name)


class Glb:
    def __init__(self, path):
        data = path.read_bytes()
        (length,) = struct.unpack_from("<I", data, 12)
        self.json, self.buffer = json.loads(data[20 : 20 + length]), data[28 + length :]
        self.nodes = {node["name"]: node for node in self.json["nodes"]}

    def read(self, index):
        accessor = self.json["accessors"][index]
        view = self.json["bufferViews"][accessor["bufferView"]]
        kind = {5121: "u1", 5125: "<u4", 5126: "<f4"}[accessor["componentType"]]
        values = np.frombuffer(self.buffer[view["byteOffset"] :][: view["byteLength"]], kind)
        return values if accessor["type"] == "SCALAR" else values.reshape(accessor["count"], -1)

    def primitive(self, name):
        return self.json["meshes"][self.nodes[name]["mesh"]]["primitives"][0]

    def attributes(self, name):
        return {key: self.read(index) for key, index in self.primitive(name)["attributes"].items()}


def triangles(counts, corners):
    starts = np.cumsum(counts) - counts
    return np.concatenate([corners[starts[counts > k + 1, None] + [0, k, k + 1]] for k in (1, 2)])


def assert_closed_and_outward(points, faces):
    """Every edge is used once in each direction, and every tube has a positive volume."""
    faces = faces.astype(np.int64)
    starts, ends = faces.ravel(), np.roll(faces, -1, axis=1).ravel()
    forward = np.sort(starts << 32 | ends)
    assert len(faces) > 0
    assert (np.diff(forward) > 0).all()
    np.testing.assert_array_equal(forward, np.sort(ends << 32 | starts))

    # A tube's vertices are numbered in one run, so tubes part where no face reaches across.
    reach = np.zeros(len(points), int)
    np.maximum.at(reach, faces.min(axis=1), faces.max(axis=1))
    firsts = np.flatnonzero(np.r_[True, np.maximum.accumulate(reach)[:-1] < np.arange(1, len(points))])
    tube = np.searchsorted(firsts, faces[:, 0], side="right") - 1
    corners = points[faces].astype(float) - points[firsts[tube], None]
    assert (np.bincount(tube, np.linalg.det(corners)) > 0).all()
