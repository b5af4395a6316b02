"""The keys of a scene, typed for editors. `fulmen reference` says what each means."""

# Generated. Refresh it with: cargo run -- schema --python > crates/fulmen-py/python/fulmen/keys.py
# fmt: off
# ruff: noqa

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from numpy.typing import NDArray

from ._objects import Geometry
from ._values import AnyPath, Frames

class TimeOffset(TypedDict, total=False):
    frames: float

_Camera = TypedDict("_Camera", {"from": Sequence[float] | NDArray[Any] | Mapping[Any, Sequence[float] | NDArray[Any]]}, total=False)

class Camera(_Camera, total=False):
    from_: Sequence[float] | NDArray[Any] | Mapping[Any, Sequence[float] | NDArray[Any]]
    to: Sequence[float] | NDArray[Any] | Mapping[Any, Sequence[float] | NDArray[Any]]
    focal_length: float | None
    sensor_width: float | None
    sensor_height: float | None
    sensor_fit: Literal["auto", "horizontal", "vertical", "fill", "overscan"] | None
    shift: Sequence[float] | NDArray[Any] | None
    squeeze: float | None
    overscan: float | None
    pixel_aspect: float | None
    orthographic: float | None

class Sphere(TypedDict, total=False):
    center: Sequence[float] | NDArray[Any] | None
    radius: float

class Box(TypedDict, total=False):
    center: Sequence[float] | NDArray[Any] | None
    size: Sequence[float] | NDArray[Any]

_Capsule = TypedDict("_Capsule", {"from": Sequence[float] | NDArray[Any]}, total=False)

class Capsule(_Capsule, total=False):
    from_: Sequence[float] | NDArray[Any]
    to: Sequence[float] | NDArray[Any]
    radius: float

class Plane(TypedDict, total=False):
    point: Sequence[float] | NDArray[Any] | None
    normal: Sequence[float] | NDArray[Any] | None

class Object(TypedDict, total=False):
    file: AnyPath | None
    hash: str | None
    select: str | None
    clip: str | None
    start: int | None
    loop: bool | None
    up: Literal["y", "z"] | None
    scale: float | None
    offset: Sequence[float] | NDArray[Any] | None
    axes: Sequence[Sequence[float] | NDArray[Any]] | NDArray[Any] | None
    sensor_fit: Literal["auto", "horizontal", "vertical", "fill", "overscan"] | None
    pixel_aspect: float | None
    overscan: float | None
    sphere: Sphere | None
    box: Box | None
    capsule: Capsule | None
    plane: Plane | None
    point: Sequence[float] | NDArray[Any] | Mapping[Any, Sequence[float] | NDArray[Any]] | None
    curve: Sequence[Sequence[float] | NDArray[Any]] | NDArray[Any] | None

class Volume(TypedDict, total=False):
    grids: Sequence[Literal["emission", "glow", "potential", "distance"]] | None
    voxel_size: float | None
    cloud: str | None
    cloud_density: float | None

class Output(TypedDict, total=False):
    geometry: Literal["curves", "tubes", "both"] | None
    carrier: bool | None
    normals: bool | None
    sides: int | None
    triangles: int | None
    tolerance: float | None
    single_mesh: bool | None
    attributes: Sequence[Literal["energy", "life", "width", "is_main", "branch_depth", "branch_id", "strike_id", "arrival", "color"]] | None
    partition: Literal["none", "branch_depth"] | None
    depths: int | None
    volume: Volume | None

class Render(TypedDict, total=False):
    plate: AnyPath | None
    plate_layer: str | None
    plate_space: str | None
    depth: AnyPath | None
    depth_channel: str | None
    matte: AnyPath | None
    matte_channel: str | None
    plate_offset: int | None
    glass: Sequence[str] | None
    layers: Sequence[Literal["effects", "trunk", "light"]] | None
    primaries: Literal["rec709", "acescg"] | None
    exposure: float | None
    corona: float | None
    halo: float | None
    afterglow: float | None
    flash: float | None
    visibility: float | None
    shutter: float | None
    depth_of_field: bool | None
    f_stop: float | None
    focus: float | Mapping[Any, float] | None

class Look(TypedDict, total=False):
    color: Sequence[float] | NDArray[Any] | Mapping[Any, Sequence[float] | NDArray[Any]] | None
    color_ramp: Sequence[Sequence[float] | NDArray[Any]] | NDArray[Any] | None
    current_ramp: Sequence[Sequence[float] | NDArray[Any]] | NDArray[Any] | None
    core: Sequence[float] | NDArray[Any] | Mapping[Any, Sequence[float] | NDArray[Any]] | None
    corona: Sequence[float] | NDArray[Any] | Mapping[Any, Sequence[float] | NDArray[Any]] | None
    halo: Sequence[float] | NDArray[Any] | Mapping[Any, Sequence[float] | NDArray[Any]] | None
    glow: float | None

class Growth(TypedDict, total=False):
    directed: bool | None
    wander: float | None
    wrinkle: float | None
    branch_amount: float | None
    branch_length: float | None
    branch_angle: float | None
    branch_bias: float | None
    bushiness: float | None
    variety: float | None
    streamers: int | None
    streamers_on: Sequence[str] | None
    streamer_length: float | None
    two_way: bool | None
    splits: int | None
    splits_on: Sequence[str] | None
    reach: float | None
    direction: Sequence[float] | NDArray[Any] | None
    arms: int | None
    stem: float | None
    spread: float | None
    flatten: float | None
    plane: Sequence[float] | NDArray[Any] | None

class Tortuosity(TypedDict, total=False):
    trunk: float | None
    branches: float | None
    size: float | None

class Resample(TypedDict, total=False):
    spacing: float | None
    smooth: float | None

class Closeup(TypedDict, total=False):
    near: str | Sequence[float] | NDArray[Any] | Mapping[Any, Sequence[float] | NDArray[Any]] | None
    size: float | None
    width: float | None
    filaments: float | None
    flare: float | None

class Dla(TypedDict, total=False):
    particles: int | None
    feathers: bool | None
    reach: float | None
    plane: Sequence[float] | NDArray[Any] | None
    surface: str | None
    drift: Sequence[float] | NDArray[Any] | None
    spread: float | None

class Walk(TypedDict, total=False):
    momentum: float | None
    chaos: float | None
    frequency: float | None
    forks: float | None
    length: float | None
    angle: float | None
    depth: int | None

class Midpoint(TypedDict, total=False):
    roughness: float | None
    levels: int | None
    chance: float | None
    angle: float | None
    length: float | None
    falloff: float | None
    depth: int | None

class Fork(TypedDict, total=False):
    reach: float | None
    direction: Sequence[float] | NDArray[Any] | None
    sparks: int | None
    spread: float | None
    forks: float | None
    angle: float | None
    shrink: float | None
    variation: float | None
    shortest: float | None
    depth: int | None
    roughness: float | None
    delay: float | None

class Lsystem(TypedDict, total=False):
    axiom: str | None
    rules: Sequence[str] | None
    generations: int | None
    angle: float | None
    scale: float | None

class Contour(TypedDict, total=False):
    scale: float | None
    stretch: float | None
    octaves: int | None
    roughness: float | None
    strength: float | None
    relief: float | None

class Trace(TypedDict, total=False):
    curves: str | Sequence[Sequence[float] | NDArray[Any]] | NDArray[Any] | None
    sprout: bool | None

class Timing(TypedDict, total=False):
    mode: Literal["film", "physical"] | None
    speed: float | Mapping[Any, float] | None
    leader: float | None
    leader_brightness: float | None
    travel: float | None
    stroke: float | None
    fade: float | None
    beads: float | None
    continuing: float | None
    strengths: Sequence[float] | NDArray[Any] | None
    flash_fade: float | None

_Strike = TypedDict("_Strike", {"from": str | Sequence[float] | NDArray[Any] | Mapping[Any, Sequence[float] | NDArray[Any]] | None}, total=False)

class Strike(_Strike, total=False):
    name: str | None
    enabled: bool | None
    preset: AnyPath | None
    seed: int | None
    brightness: float | Mapping[Any, float] | None
    look: Look | None
    from_: str | Sequence[float] | NDArray[Any] | Mapping[Any, Sequence[float] | NDArray[Any]] | None
    to: str | Sequence[float] | NDArray[Any] | Mapping[Any, Sequence[float] | NDArray[Any]] | None
    count: int | None
    frame: int | None
    restrikes: Sequence[int] | NDArray[Any] | None
    split_frames: Sequence[int] | NDArray[Any] | None
    stagger: float | None
    shift: int | None
    pose_frame: int | None
    cloud_depth: float | None
    motion_blur: bool | None
    guide: str | Sequence[Sequence[float] | NDArray[Any]] | NDArray[Any] | None
    guide_strength: float | None
    guide_radius: float | None
    avoid: Sequence[str] | None
    attract: Sequence[str] | None
    attraction: float | None
    within: str | None
    clearance: float | None
    scatter: float | None
    roll: float | None
    generator: Literal["field", "dla", "walk", "midpoint", "fork", "lsystem", "contour", "trace"] | None
    steps: int | None
    branches: float | Mapping[Any, float] | None
    remove: Sequence[int] | NDArray[Any] | None
    width: float | Mapping[Any, float] | None
    thickness: float | Mapping[Any, float] | None
    width_ramp: Sequence[float] | NDArray[Any] | None
    brightness_ramp: Sequence[float] | NDArray[Any] | None
    branch_brightness: float | None
    unevenness: float | None
    growth: Growth | None
    tortuosity: Tortuosity | None
    resample: Resample | None
    closeup: Closeup | None
    dla: Dla | None
    walk: Walk | None
    midpoint: Midpoint | None
    fork: Fork | None
    lsystem: Lsystem | None
    contour: Contour | None
    trace: Trace | None
    timing: Timing | None

_Arc = TypedDict("_Arc", {"from": str | Sequence[float] | NDArray[Any] | Mapping[Any, Sequence[float] | NDArray[Any]] | None}, total=False)

class Arc(_Arc, total=False):
    name: str | None
    enabled: bool | None
    preset: AnyPath | None
    seed: int | None
    brightness: float | Mapping[Any, float] | None
    look: Look | None
    from_: str | Sequence[float] | NDArray[Any] | Mapping[Any, Sequence[float] | NDArray[Any]] | None
    to: str | Sequence[float] | NDArray[Any] | Mapping[Any, Sequence[float] | NDArray[Any]] | None
    count: int | None
    rivalry: float | None
    start: int | None
    end: int | None
    attack: float | None
    fade: float | None
    writhe: float | Mapping[Any, float] | None
    writhe_speed: float | Mapping[Any, float] | None
    redraw: float | Mapping[Any, float] | None
    restrikes: Sequence[int] | NDArray[Any] | None
    rise: float | Mapping[Any, float] | None
    slide: float | Mapping[Any, float] | None
    breathe: float | None
    breathe_period: float | None
    trail: float | None
    forks: int | Mapping[Any, int] | None
    fork_length: float | None
    flicker: float | None
    loop: int | None
    shift: int | None
    pose_frame: int | None
    motion_blur: bool | None
    guide: str | Sequence[Sequence[float] | NDArray[Any]] | NDArray[Any] | None
    guide_strength: float | None
    guide_radius: float | None
    avoid: Sequence[str] | None
    attract: Sequence[str] | None
    attraction: float | None
    within: str | None
    clearance: float | None
    scatter: float | None
    roll: float | None
    generator: Literal["field", "dla", "walk", "midpoint", "fork", "lsystem", "contour", "trace"] | None
    steps: int | None
    branches: float | Mapping[Any, float] | None
    remove: Sequence[int] | NDArray[Any] | None
    width: float | Mapping[Any, float] | None
    thickness: float | Mapping[Any, float] | None
    width_ramp: Sequence[float] | NDArray[Any] | None
    brightness_ramp: Sequence[float] | NDArray[Any] | None
    branch_brightness: float | None
    unevenness: float | None
    growth: Growth | None
    tortuosity: Tortuosity | None
    resample: Resample | None
    closeup: Closeup | None
    dla: Dla | None
    walk: Walk | None
    midpoint: Midpoint | None
    fork: Fork | None
    lsystem: Lsystem | None
    contour: Contour | None
    trace: Trace | None

class CrawlGrowth(TypedDict, total=False):
    directed: bool | None
    wander: float | None
    wrinkle: float | None
    branch_amount: float | None
    branch_length: float | None
    branch_angle: float | None
    branch_bias: float | None
    bushiness: float | None
    variety: float | None
    streamers: int | None
    streamers_on: Sequence[str] | None
    streamer_length: float | None
    two_way: bool | None
    splits: int | None
    splits_on: Sequence[str] | None
    reach: float | None
    direction: Sequence[float] | NDArray[Any] | None
    arms: int | None
    stem: float | None
    spread: float | None
    flatten: float | None
    plane: Sequence[float] | NDArray[Any] | None

_Crawl = TypedDict("_Crawl", {"from": str | Sequence[float] | NDArray[Any] | Mapping[Any, Sequence[float] | NDArray[Any]] | None}, total=False)

class Crawl(_Crawl, total=False):
    name: str | None
    enabled: bool | None
    preset: AnyPath | None
    seed: int | None
    brightness: float | Mapping[Any, float] | None
    look: Look | None
    on: str | None
    from_: str | Sequence[float] | NDArray[Any] | Mapping[Any, Sequence[float] | NDArray[Any]] | None
    reach: float | Mapping[Any, float] | None
    band: float | None
    density: float | Mapping[Any, float] | None
    lifetime: Sequence[float] | NDArray[Any] | None
    start: int | None
    end: int | None
    shift: int | None
    length: float | None
    stand_off: float | None
    lift: float | Mapping[Any, float] | None
    writhe: float | Mapping[Any, float] | None
    mask: str | None
    keep_to: Sequence[str] | None
    keep_off: Sequence[str] | None
    pose_frame: int | None
    avoid: Sequence[str] | None
    clearance: float | None
    motion_blur: bool | None
    generator: Literal["field", "dla", "walk", "midpoint", "fork", "lsystem", "contour", "trace"] | None
    steps: int | None
    branches: float | Mapping[Any, float] | None
    remove: Sequence[int] | NDArray[Any] | None
    width: float | Mapping[Any, float] | None
    thickness: float | Mapping[Any, float] | None
    width_ramp: Sequence[float] | NDArray[Any] | None
    brightness_ramp: Sequence[float] | NDArray[Any] | None
    branch_brightness: float | None
    unevenness: float | None
    growth: CrawlGrowth | None
    tortuosity: Tortuosity | None
    resample: Resample | None
    closeup: Closeup | None
    dla: Dla | None
    walk: Walk | None
    midpoint: Midpoint | None
    fork: Fork | None
    lsystem: Lsystem | None
    contour: Contour | None
    trace: Trace | None

class ChainGrowth(TypedDict, total=False):
    directed: bool | None
    wander: float | None
    wrinkle: float | None
    branch_amount: float | None
    branch_length: float | None
    branch_angle: float | None
    branch_bias: float | None
    bushiness: float | None
    variety: float | None
    streamers: int | None
    streamers_on: Sequence[str] | None
    streamer_length: float | None
    two_way: bool | None
    splits: int | None
    splits_on: Sequence[str] | None
    reach: float | None
    direction: Sequence[float] | NDArray[Any] | None
    arms: int | None
    stem: float | None
    spread: float | None
    flatten: float | None
    plane: Sequence[float] | NDArray[Any] | None

_Chain = TypedDict("_Chain", {"from": str | Sequence[float] | NDArray[Any] | Mapping[Any, Sequence[float] | NDArray[Any]] | None}, total=False)

class Chain(_Chain, total=False):
    name: str | None
    enabled: bool | None
    preset: AnyPath | None
    seed: int | None
    brightness: float | Mapping[Any, float] | None
    look: Look | None
    from_: str | Sequence[float] | NDArray[Any] | Mapping[Any, Sequence[float] | NDArray[Any]] | None
    targets: Sequence[str | Sequence[float] | NDArray[Any] | Mapping[Any, Sequence[float] | NDArray[Any]]] | NDArray[Any] | None
    order: Literal["given", "nearest"] | None
    frame: int | None
    delay: float | None
    attack: float | None
    hold: float | None
    fade: float | None
    writhe: float | Mapping[Any, float] | None
    pose_frame: int | None
    avoid: Sequence[str] | None
    clearance: float | None
    shift: int | None
    motion_blur: bool | None
    generator: Literal["field", "dla", "walk", "midpoint", "fork", "lsystem", "contour", "trace"] | None
    steps: int | None
    branches: float | Mapping[Any, float] | None
    remove: Sequence[int] | NDArray[Any] | None
    width: float | Mapping[Any, float] | None
    thickness: float | Mapping[Any, float] | None
    width_ramp: Sequence[float] | NDArray[Any] | None
    brightness_ramp: Sequence[float] | NDArray[Any] | None
    branch_brightness: float | None
    unevenness: float | None
    growth: ChainGrowth | None
    tortuosity: Tortuosity | None
    resample: Resample | None
    closeup: Closeup | None
    dla: Dla | None
    walk: Walk | None
    midpoint: Midpoint | None
    fork: Fork | None
    lsystem: Lsystem | None
    contour: Contour | None
    trace: Trace | None

class Storm(TypedDict, total=False):
    name: str | None
    enabled: bool | None
    preset: AnyPath | None
    seed: int | None
    brightness: float | Mapping[Any, float] | None
    look: Look | None
    center: Sequence[float] | NDArray[Any] | None
    range: Sequence[float] | NDArray[Any] | None
    height: float | None
    bearing: float | None
    spread: float | None
    intensity: float | Mapping[Any, float] | None
    interval: float | None
    start: int | None
    end: int | None
    shift: int | None
    quiet: Sequence[Sequence[int] | NDArray[Any]] | None
    sky_beyond: float | None
    in_cloud: float | None
    crawlers: float | None
    cloud_depth: float | None
    motion_blur: bool | None
    within: str | None
    avoid: Sequence[str] | None
    clearance: float | None
    attract: Sequence[str] | None
    generator: Literal["field", "dla", "walk", "midpoint", "fork", "lsystem", "contour", "trace"] | None
    steps: int | None
    branches: float | Mapping[Any, float] | None
    remove: Sequence[int] | NDArray[Any] | None
    width: float | Mapping[Any, float] | None
    thickness: float | Mapping[Any, float] | None
    width_ramp: Sequence[float] | NDArray[Any] | None
    brightness_ramp: Sequence[float] | NDArray[Any] | None
    branch_brightness: float | None
    unevenness: float | None
    growth: Growth | None
    tortuosity: Tortuosity | None
    resample: Resample | None
    closeup: Closeup | None
    dla: Dla | None
    walk: Walk | None
    midpoint: Midpoint | None
    fork: Fork | None
    lsystem: Lsystem | None
    contour: Contour | None
    trace: Trace | None
    timing: Timing | None

class Cloud(TypedDict, total=False):
    name: str | None
    enabled: bool | None
    preset: AnyPath | None
    seed: int | None
    brightness: float | Mapping[Any, float] | None
    look: Look | None
    center: str | Sequence[float] | NDArray[Any] | Mapping[Any, Sequence[float] | NDArray[Any]] | None
    size: Sequence[float] | NDArray[Any] | None
    within: str | None
    rate: float | Mapping[Any, float] | None
    start: int | None
    end: int | None
    shift: int | None
    quiet: Sequence[Sequence[int] | NDArray[Any]] | None
    cooling: Sequence[float] | NDArray[Any] | None
    radius: float | None

class Scene(TypedDict, total=False):
    version: int | None
    frames: Frames | None
    fps: float | None
    seed: int | None
    up: Literal["y", "z"] | None
    metres_per_unit: float | None
    time_offset: float | TimeOffset | None
    camera: str | Camera | None
    objects: Mapping[str, Object | Geometry | Mapping[int, Geometry]] | None
    output: Output | None
    render: Render | None
    strike: Strike | Sequence[Strike] | None
    arc: Arc | Sequence[Arc] | None
    crawl: Crawl | Sequence[Crawl] | None
    chain: Chain | Sequence[Chain] | None
    storm: Storm | Sequence[Storm] | None
    cloud: Cloud | Sequence[Cloud] | None
