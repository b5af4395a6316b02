"""The scenes that the interop tests bake."""

STILL = """
[[strike]]
name = "hero"
from = [1, 2, 100]
to = [10, -20, 0]
steps = 96
"""

# Half a metre long and 100 km out, where `f32` world positions are 8 mm apart.
FAR = """
[[strike]]
name = "hero"
from = [100000.25, -70000, 1]
to = [100000.5, -70000, 0.5]
steps = 96
"""

CLOUD = """
frames = "1-12"

[[cloud]]
name = "sky"
center = [0, 500, 2000]
rate = 12
"""

# A green strike for a game, with a budget of triangles.
GAME = """
frames = "0-23"
output.triangles = 3000

[[strike]]
name = "bolt"
from = [0, 0, 10]
to = [1, 0, 0]
frame = 4
restrikes = [10]
look.corona = [0.2, 1, 0.3]
"""

# One end moves far on every frame, which motion blur would smear if it could.
ARC = """
frames = "1-6"

[[arc]]
name = "hero"
from = [0, 0, 100]
to = { 1 = [-60, 0, 0], 6 = [60, 0, 0] }
width = 2
steps = 32
forks = 0
"""

# A new bolt on every frame, some with the same counts, which readers would blend if they could.
REDRAWN = """
frames = "1001-1200"

[[arc]]
name = "hero"
generator = "midpoint"
from = [0, 0, 100]
to = [10, 0, 0]
steps = 16
redraw = 24
forks = 0
branches = 0
"""
SUB_FRAMES = [0, 0.25, 0.45, 0.46, 0.499, 0.4999997, 0.5, 0.52, 0.549, 0.5499997, 0.55, 0.75]

NAMES = [
    "hero",
    "hero_data",
    "hero_tubes",
    "a/b",
    "a|b",
    '"} def "x',
    "雷",
    "電",
    "2nd",
    "é" * 40 + "1",
    "é" * 40 + "2",
]
NAMED = "".join(
    f"[[strike]]\nname = '{name}'\nfrom = [{x}, 0, 9]\nto = [{x}, 0, 0]\nsteps = 16\n" for x, name in enumerate(NAMES)
)

LENGTH = 30
CONTACT = 6
RESTRIKE = 12
FLOATS = ["energy", "life", "arrival"]
INTEGERS = ["is_main", "branch_depth", "branch_id", "strike_id"]
ATTRIBUTES = [*FLOATS, "width", *INTEGERS, "color"]


def flash(start=1, fps=24):
    """A strike that is dark at both ends of its range, with contact and a restrike so many frames after the start."""
    timing = f"timing = {{ leader = {3 / fps}, stroke = {2 / fps}, fade = {10 / fps} }}\n"
    strokes = f"frame = {start + CONTACT}\nrestrikes = [{start + RESTRIKE}]\n"
    return f'frames = "{start}-{start + LENGTH - 1}"\nfps = {fps}\n{STILL}{strokes}{timing}'


def output(**keys):
    return "\n[output]\n" + "".join(
        f"{key} = {str(value).lower() if isinstance(value, bool) else repr(value)}\n" for key, value in keys.items()
    )


def exact(fps):
    return 24000 / 1001 if fps == 23.976 else fps
