"""What OpenUSD says is in a stage: its faces in world space, Z-up, in the stage's units."""

from dataclasses import dataclass, field

import numpy as np
from pxr import Usd, UsdGeom, UsdSkel

SOLIDS = {"Cube", "Sphere", "Cone", "Cylinder", "Cylinder_1", "Capsule", "Capsule_1", "Plane"}


@dataclass
class World:
    triangles: list = field(default_factory=list)
    solids: list = field(default_factory=list)
    """The corners of each simple solid's box."""


def moved(points, matrix):
    matrix = np.array(matrix)
    return np.array(points, float).reshape(-1, 3) @ matrix[:3, :3] + matrix[3, :3]


def faces(mesh, time):
    counts, indices = (
        np.array(it.Get(time) or [], int) for it in (mesh.GetFaceVertexCountsAttr(), mesh.GetFaceVertexIndicesAttr())
    )
    starts, kept = np.cumsum(counts) - counts, np.ones(len(counts), bool)
    kept[list(mesh.GetHoleIndicesAttr().Get(time) or [])] = False
    fans = [starts[kept & (counts > k + 1), None] + [0, k, k + 1] for k in range(1, counts.max(initial=3) - 1)]
    return indices[np.concatenate(fans)][:, :: -1 if mesh.GetOrientationAttr().Get() == "leftHanded" else 1]


def skinned(prim, points, time):
    """The points after blend shapes and joints, and the prim whose space they are then in."""
    root, cache = UsdSkel.Root.Find(prim), UsdSkel.Cache()
    skeleton = UsdSkel.BindingAPI(prim).GetInheritedSkeleton()
    if not root or not skeleton:
        return points, prim
    cache.Populate(root, Usd.TraverseInstanceProxies())
    skin, rig = cache.GetSkinningQuery(prim), cache.GetSkelQuery(skeleton)
    if skin and skin.HasBlendShapes() and rig.GetAnimQuery():
        shapes = UsdSkel.BlendShapeQuery(UsdSkel.BindingAPI(prim))
        weights = dict(
            zip(rig.GetAnimQuery().GetBlendShapeOrder(), rig.GetAnimQuery().ComputeBlendShapeWeights(time), strict=True)
        )
        parts = shapes.ComputeSubShapeWeights([weights.get(name, 0) for name in skin.GetBlendShapeOrder()])
        shapes.ComputeDeformedPoints(
            *parts, shapes.ComputeBlendShapePointIndices(), shapes.ComputeSubShapePointOffsets(), points
        )
    if not skin or not skin.HasJointInfluences():
        return points, prim
    assert skin.ComputeSkinnedPoints(rig.ComputeSkinningTransforms(time), points, time)
    return points, skeleton.GetPrim()


def gather(prim, time, place, world, is_top=False):
    """Adds a prim and all under it. `place` gives any prim's matrix."""
    if not prim.IsActive():
        return
    shape = UsdGeom.Imageable(prim)
    if shape and shape.GetVisibilityAttr().Get(time) == "invisible":
        return
    is_rendered = not shape or shape.ComputePurpose() in ("default", "render")
    if instancer := UsdGeom.PointInstancer(prim):
        if is_rendered:
            instance(instancer, time, np.array(place(prim)), world)
        return
    if is_rendered and prim.GetTypeName() in SOLIDS:
        box = UsdGeom.Boundable.ComputeExtentFromPlugins(UsdGeom.Boundable(prim), time)
        world.solids.append(moved([(x[0], y[1], z[2]) for x in box for y in box for z in box], place(prim)))
    elif is_rendered and (mesh := UsdGeom.Mesh(prim)) and (points := mesh.GetPointsAttr().Get(time)):
        points, space = skinned(prim, points, time)
        mirror = -1 if np.linalg.det(np.array(place(space))) < 0 else 1
        world.triangles.append(moved(points, place(space))[faces(mesh, time)[:, ::mirror]])
    wanted = Usd.PrimIsActive & Usd.PrimHasDefiningSpecifier if is_top else Usd.PrimDefaultPredicate
    for child in prim.GetFilteredChildren(Usd.TraverseInstanceProxies(wanted)):
        gather(child, time, place, world, is_top)


def instance(instancer, time, matrix, world):
    kept = instancer.ComputeMaskAtTime(time) or slice(None)
    indices = np.array(instancer.GetProtoIndicesAttr().Get(time) or [], int)[kept]
    matrices = np.array(instancer.ComputeInstanceTransformsAtTime(time, time)).reshape(-1, 4, 4) @ matrix
    for index, path in enumerate(instancer.GetPrototypesRel().GetTargets()):
        top, parts, cache = instancer.GetPrim().GetStage().GetPrimAtPath(path), World(), UsdGeom.XformCache(time)
        gather(top, time, lambda prim, top=top, cache=cache: cache.ComputeRelativeTransform(prim, top)[0], parts, True)
        for one in matrices[indices == index]:
            mirror = -1 if np.linalg.det(one) < 0 else 1
            world.triangles += [moved(part, one).reshape(-1, 3, 3)[:, ::mirror] for part in parts.triangles]
            world.solids += [moved(part, one) for part in parts.solids]


def world_at(stage, seconds):
    """The triangles of its meshes, and the corners of the boxes round its simple solids."""
    time, world = round(seconds * stage.GetTimeCodesPerSecond(), 9), World()
    gather(stage.GetPseudoRoot(), time, UsdGeom.XformCache(time).GetLocalToWorldTransform, world)
    # OpenUSD hands on an invalid axis as it is written, and Blender's importer takes that for Y.
    turn = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]) if UsdGeom.GetStageUpAxis(stage) != "Z" else np.eye(3)
    return np.concatenate([np.empty((0, 3, 3)), *world.triangles]) @ turn, np.reshape(world.solids, (-1, 8, 3)) @ turn
