"""What Fulmen gives back. Positions and directions are in the scene's own axes and units."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._errors import FulmenError

Point = tuple[float, float, float]
Colour = tuple[float, float, float]
"""Red, green and blue, in linear light with Rec. 709 primaries."""


@dataclass(frozen=True)
class Colours:
    """The colours of a lightning effect on one frame: those of its `look` setting, or else the defaults."""

    core: Colour
    """The colour of the bolt itself."""
    corona: Colour
    """The tight glow round the bolt."""
    halo: Colour
    """The wide glow in the air, and the light in clouds."""


@dataclass(frozen=True)
class Light:
    """A ball of light inside a cloud."""

    position: Point
    radius: float
    brightness: float


@dataclass(frozen=True, eq=False)
class Layer:
    """One lightning effect on one frame: a polyline for each lit branch. Its arrays are empty when it is dark."""

    name: str
    points: NDArray[np.float64]
    """The points of one curve after another. The shape is (points, 3)."""
    counts: NDArray[np.int32]
    """How many points each curve has."""
    attributes: dict[str, NDArray[Any]]
    """The arrays by name. Each holds a float for each point or an integer for each curve, except that `color` has
    the shape (points, 3)."""
    velocities: NDArray[np.float32]
    """Units a second for each point, where the curves follow something that moves. Otherwise it is empty."""
    lights: list[Light]
    flash: float
    """How much it brightens the scene: 0 is not at all, and 1 is as much as a bolt's first, brightest stroke."""
    colours: Colours

    def curves(self) -> list[NDArray[np.float64]]:
        """Each curve's points."""
        return np.split(self.points, np.cumsum(self.counts))[:-1]


@dataclass(frozen=True, eq=False)
class Tubes:
    """A `Layer` as a mesh: a closed tube round each lit stretch. Its arrays are empty when it is dark."""

    name: str
    points: NDArray[np.float64]
    """The shape is (vertices, 3)."""
    triangles: NDArray[np.int32]
    """Indices of points, anticlockwise from outside; the shape is (triangles, 3)."""
    normals: NDArray[np.float32]
    uvs: NDArray[np.float32]
    attributes: dict[str, NDArray[Any]]
    """The arrays by name. Each holds a value for each vertex."""
    velocities: NDArray[np.float32]
    """Units a second for each vertex. It is empty where the curves have no velocities."""
    colours: Colours


@dataclass(frozen=True)
class Event:
    """A stroke, a hit or a pulse of light, with the time and place that lighting, compositing and sound need."""

    effect: str
    strike_id: int
    kind: Literal["stroke", "restrike", "hit", "pulse", "burning"]
    time: float
    """In seconds, where frame f is at f / fps."""
    frame: int
    position: Point
    normal: Point | None
    object: str | None
    """The name of what was hit."""
    strength: float
    thunder_delay: float | None
    """Seconds until the thunder reaches the camera, if the scene has one."""
    sustained: bool
    """Whether the discharge is an arc, which goes on burning after the event."""
    last_frame: int | None
    """The last frame on which that arc burns, if it has an `end` setting."""


@dataclass(frozen=True)
class Report:
    """How many files a bake wrote, and how many it skipped because `resume` was on and they were up to date."""

    written: int
    kept: int


@dataclass(frozen=True)
class RowReport(Report):
    """The result of one row of a batch, which is a table with one bake in each row."""

    row: int
    """Its line in the table's file."""
    error: FulmenError | None


@dataclass(frozen=True)
class Unfinished:
    """An output, or the frames of one, that a resumed bake would write."""

    output: Path
    stale: bool
    """Whether the files exist, but are damaged or came from another scene, model or release."""
    frames: str | None
    """Which frames, such as "1003-1005,1010", if the output is a sequence."""


def _array(dtype: str, data: bytearray) -> NDArray[Any]:
    """Wraps bytes from the native module, without copying them."""
    return np.frombuffer(data, dtype)


def _moved(points: NDArray[Any], velocities: NDArray[Any], seconds: float) -> NDArray[Any]:
    """Where the points are after so many seconds at their velocities, if they have any."""
    if seconds == 0 or len(velocities) == 0:
        return points
    moved: NDArray[Any] = points + velocities * seconds
    return moved


def layer_from(fields: dict[str, Any], seconds: float) -> Layer:
    """Makes a layer of the native module's fields. `seconds` is how long after its frame the layer is wanted."""
    velocities = _array(*fields["velocities"]).reshape(-1, 3)
    attributes = {name: _array(*column) for name, column in fields["attributes"].items()}
    attributes["color"] = attributes["color"].reshape(-1, 3)
    return Layer(
        name=fields["name"],
        points=_moved(_array(*fields["points"]).reshape(-1, 3), velocities, seconds),
        counts=_array(*fields["counts"]),
        attributes=attributes,
        velocities=velocities,
        lights=[Light((x, y, z), radius, brightness) for (x, y, z), radius, brightness in fields["lights"]],
        flash=fields["flash"],
        colours=Colours(**fields["colours"]),
    )


def tubes_from(fields: dict[str, Any], seconds: float) -> Tubes:
    """Makes tubes of the native module's fields. Each vertex gets the values of the curve's point that it surrounds."""
    layer = layer_from(fields, 0)
    arrays = {name: _array(*array) for name, array in fields["tubes"].items()}
    point_of_vertex = arrays["sources"]
    curve_of_point = np.repeat(np.arange(len(layer.counts)), layer.counts)
    curve_of_vertex = curve_of_point[point_of_vertex]

    attributes = {}
    for name, values in layer.attributes.items():
        # Attributes of points are floats, and attributes of curves are integers.
        is_per_point = values.dtype.kind == "f"
        attributes[name] = values[point_of_vertex if is_per_point else curve_of_vertex]
    velocities = layer.velocities[point_of_vertex] if len(layer.velocities) else layer.velocities
    return Tubes(
        name=layer.name,
        points=_moved(arrays["points"].reshape(-1, 3), velocities, seconds),
        triangles=arrays["triangles"].reshape(-1, 3),
        normals=arrays["normals"].reshape(-1, 3),
        uvs=arrays["uvs"].reshape(-1, 2),
        attributes=attributes,
        velocities=velocities,
        colours=layer.colours,
    )


def pixels_from(size: list[int], pixels: tuple[str, bytearray]) -> NDArray[np.float32]:
    """Makes an array of the shape (height, width, 3) from the native module's picture."""
    width, height = size
    return _array(*pixels).reshape(height, width, 3)
