"""Steps through a shot for a bake, and reads the effect's settings and its set on each frame.

The set is the objects that the effect names, and a model is one whose geometry is needed. A sample is a dictionary of
the effect's settings on one frame. The "bolt" is the object that holds the settings. A dump is a temporary file of a
model's raw arrays. What moves is found by comparing the frames as Blender evaluates them. The frames are skipped only
if nothing can move: there is no animation, and no other add-on or script acts on a change of frame.

The bake's record holds hashes and measures of the set, which later tell whether the bake is out of date. A model's
measures are a few numbers, such as its count of points, that change with an edit but hardly with rounding errors.
"""

from collections.abc import Generator, Iterator
from pathlib import Path

from bpy.types import Depsgraph, Object, Scene

from ..common import handlers
from ..common.data import Json
from ..export import evaluation, render_detail, sampling, shapes, volumes
from ..export.sampling import Model
from . import digests


class SetReader:
    """Run `read` to its end, and then take the results from the attributes."""

    def __init__(self, bolt: Object, scene: Scene, depsgraph: Depsgraph, dump_folder: Path, output_stem: Path) -> None:
        """Temporary dumps go in `dump_folder`. Files that stay with the bake start with the path `output_stem`."""
        self._bolt = bolt
        self._scene = scene
        self._depsgraph = depsgraph
        self._dump_folder = dump_folder
        self._output_stem = output_stem
        self._objects = sampling.named_objects(bolt)
        is_animated = bolt.animation_data is not None or any(map(shapes.may_move, self._objects))
        self._may_move = is_animated or handlers.may_move_anything()
        self._last_dumped: dict[Model, shapes.Shape] = {}
        # For each model that has not changed so far: the frames since the first. They are dumped only if it changes, so
        # a model that stays still is baked as a still.
        self._frames_held: dict[Model, int] = {}

        # The sample on the frame that the bake was started on.
        self.first_sample = sampling.sample(bolt, depsgraph)
        self.models = sampling.models_in(self.first_sample)
        self.frames = self._frames_to_read()
        # What the bake is made from, with an entry for each of the frames.
        self.samples: list[Json] = []
        self.volume_tables: dict[Model, list[Json]] = {model: [] for model in self.models if model.is_volume}
        # What the bake's record needs, with an entry for each of the frames.
        self.pose_digests: list[str | None] = []
        self.measures: list[list[float]] = []

    def _frames_to_read(self) -> range:
        """The shot's frames, or just frame 0 if nothing moves.

        The range is widened to include the settings `frame` and `pose_frame`, because the lightning is grown among the
        objects as they stand on one of those frames.
        """
        if not self._may_move:
            return range(1)
        needed = [self._scene.frame_start, self._scene.frame_end]
        needed += [self.first_sample[name] for name in ("frame", "pose_frame") if name in self.first_sample]
        return range(min(needed), max(needed) + 1)

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        return (len(self.samples) + len(self.pose_digests)) / (2 * len(self.frames))

    def dump_path(self, model: Model) -> Path:
        """The temporary file that holds a mesh or a curve on every frame."""
        return self._dump_folder / str(self.models.index(model))

    def output_path(self, model: Model, suffix: str) -> Path:
        """A file of a model that stays with the bake, such as `Lightning_v001_set0.abc`."""
        return self._output_stem.with_name(f"{self._output_stem.name}_set{self.models.index(model)}{suffix}")

    def read(self) -> Generator[None, None, None]:
        """Yields after each frame. The playhead goes back to where it was, even if the bake is cancelled."""
        scene = self._scene
        original_frame = scene.frame_current
        original_subframe = scene.frame_subframe
        render_overrides = render_detail.overrides(self._objects, scene)
        try:
            # The record is later compared with the viewport's shapes, but the lightning must meet those that render.
            # If the two differ, the shot is read twice.
            yield from self._read_frames(for_record=True, for_bake=not render_overrides)
            if render_overrides:
                with render_detail.applied(render_overrides):
                    yield from self._read_frames(for_record=False, for_bake=True)
        finally:
            if self._may_move:
                scene.frame_set(original_frame, subframe=original_subframe)

    def _read_frames(self, for_record: bool, for_bake: bool) -> Iterator[None]:
        latest_shapes: dict[Model, shapes.Shape] = {}
        for frame in self.frames:
            if self._may_move:
                self._scene.frame_set(frame)
            self._depsgraph.update()
            sample = sampling.sample(self._bolt, self._depsgraph)
            for model in self.models:
                latest_shapes[model] = self._shape(model, latest_shapes.get(model))
                if for_bake:
                    self._save(model, latest_shapes[model], frame)
            if for_bake:
                self.samples.append(sample)
            if for_record:
                self.pose_digests.append(digests.pose(sample, self._depsgraph))
                self.measures.append([number for model in self.models for number in latest_shapes[model].measure()])
            yield

    def _shape(self, model: Model, previous: shapes.Shape | None) -> shapes.Shape:
        """The model on the current frame. It is the `previous` shape itself if the model has surely not changed."""
        if previous is None or shapes.may_move(model.obj):
            return model.shape(self._depsgraph)
        if not handlers.may_move_anything():
            return previous
        evaluated = evaluation.evaluated(model.obj, self._depsgraph)
        return previous if shapes.is_plain_mesh_unchanged(evaluated, previous) else model.shape(self._depsgraph)

    def _save(self, model: Model, shape: shapes.Shape, frame: int) -> None:
        if model.is_volume:
            spare_file = self.output_path(model, f".{frame:04}.vdb")
            self.volume_tables[model].append(volumes.table(model.obj, self._depsgraph, spare_file))
            return
        previous = self._last_dumped.get(model)
        if previous and model in self._frames_held and shape.equals(previous):
            self._frames_held[model] += 1
            return
        with self.dump_path(model).open("ab") as file:
            if previous is None:
                self._frames_held[model] = 0
            else:
                for _ in range(self._frames_held.pop(model, 0)):
                    previous.dump(file, previous)
            shape.dump(file, previous)
        self._last_dumped[model] = shape
