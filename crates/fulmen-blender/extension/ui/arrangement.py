"""Decides which panel shows each of an effect's settings, and in what order.

Settings are named by their dotted paths, with spaces between them. A setting goes in the first place that names it,
and a name that an effect does not have is skipped. A setting that is named nowhere goes in the More panel. A
setting is "idle" if it has no effect beside the others, and is then not shown.
"""

from dataclasses import dataclass

from ..settings.schema import GENERATOR_TABLES, GENERATORS

# The settings in the Effect panel, by the kind of effect.
_MAIN = {
    "strike": "from to frame restrikes branches width",
    "arc": "from to count brightness writhe writhe_speed forks width",
    "crawl": "on density length lifetime lift brightness width",
    "chain": "from targets order frame delay width",
    "storm": "ground intensity interval range height bearing spread",
    "cloud": "center size within rate brightness radius",
}
# With the `trace` generator, which lays the lightning along curves, these settings replace `from` and `to`.
_TRACE = "trace.curves trace.sprout"
# These settings say how far the lightning goes into the air. They are shown after `to` while that names no target.
_REACHES = "growth.reach dla.reach fork.reach"
# These settings have controls of their own, and are in no panel's list.
_DRAWN_ELSEWHERE = ("enabled",)
# A draft takes the set as standing still, so these settings are idle in it. They still apply to a bake.
_ABOUT_MOTION = ("trail", "motion_blur", "pose_frame")


@dataclass(frozen=True)
class Section:
    """A panel below the Effect panel."""

    label: str
    paths: str


SECTIONS = {
    "steering": Section(
        "Steering",
        "guide guide_strength guide_radius avoid clearance attract attraction within scatter slide rise "
        "from reach band mask keep_to keep_off stand_off",
    ),
    "shape": Section(
        "Shape",
        "generator branches thickness brightness writhe "
        "growth.wander growth.wrinkle growth.branch_amount growth.branch_length "
        "growth.branch_angle growth.branch_bias growth.bushiness branch_brightness cloud_depth growth.streamers "
        "growth.splits fork_length roll count rivalry steps width_ramp brightness_ramp",
    ),
    "time": Section(
        "Time",
        "start end restrikes timing.leader timing.stroke timing.fade timing.continuing timing.speed timing.mode "
        "redraw flicker breathe breathe_period trail loop attack hold fade cooling stagger split_frames quiet "
        "shift pose_frame motion_blur",
    ),
}


@dataclass
class Arrangement:
    """The paths of the settings in each panel."""

    main: list[str]
    # By the name of one of the `SECTIONS`.
    sections: dict[str, list[str]]
    # By the name of the settings' table. That is empty for those at the top of the effect.
    more: dict[str, list[str]]


def applicable(paths: list[str], has_target: bool, idle: list[str]) -> list[str]:
    """Those of the chosen generator's settings that do something with these ends.

    `idle` has the paths of the settings and the tables that the simulation last found to have no effect.
    """
    # Which generator's table applies is known already, and the simulation's word on that may be out of date.
    hidden = set(idle) - {*GENERATOR_TABLES.values(), *_ABOUT_MOTION}
    if not has_target and "to" in paths:
        # Lightning with no target comes down to the ground, unless one of these is given to end it in the air.
        hidden -= set(_REACHES.split())
    return [path for path in paths if path not in hidden and path.rpartition(".")[0] not in hidden]


def _insert_after(paths: list[str], anchor: str, additions: list[str]) -> None:
    if anchor in paths:
        after_anchor = paths.index(anchor) + 1
        paths[after_anchor:after_anchor] = additions


def arrange(kind: str, generator: str, has_target: bool, paths: list[str]) -> Arrangement:
    """Shares out the settings with these `paths`, which are all that apply to the effect now."""
    hidden = (*_DRAWN_ELSEWHERE, "from", "to") if generator == "trace" else _DRAWN_ELSEWHERE
    # A dict serves as a set that keeps its order.
    unplaced = dict.fromkeys(path for path in paths if path not in hidden)

    def take(wanted: list[str]) -> list[str]:
        taken = []
        for path in wanted:
            if path in unplaced:
                del unplaced[path]
                taken.append(path)
        return taken

    wanted_in_main = _MAIN.get(kind, "").split()
    if generator == "trace":
        wanted_in_main = _TRACE.split() + wanted_in_main
    if not has_target:
        _insert_after(wanted_in_main, "to", _REACHES.split())
    main = take(wanted_in_main)

    # The settings in the chosen generator's own table follow the choice of generator.
    generator_paths = [path for path in paths if path.partition(".")[0] in GENERATORS]
    sections = {}
    for name, section in SECTIONS.items():
        wanted = section.paths.split()
        _insert_after(wanted, "generator", generator_paths)
        sections[name] = take(wanted)

    more: dict[str, list[str]] = {}
    for path in unplaced:
        more.setdefault(path.rpartition(".")[0], []).append(path)
    return Arrangement(main, sections, more)
