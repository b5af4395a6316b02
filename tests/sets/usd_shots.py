"""Stages that are put together and edited as real shots are, as layers by name. `root` is the one to open."""

from usd_stages import BOTH, MOVING, PROP, RIG, TWO_CLIPS, at, corners, layer, mesh

TREE = layer(
    'class "_part" {}\n'
    'def Xform "Tree" (prepend inherits = </__class__/Tree>) {\n'
    f"{mesh('Trunk', metadata='prepend inherits = </_part>')}{mesh('Crown', at(0, 0, 3), 2)}}}\n"
    'class "__class__" { class "Tree" {} }',
    'defaultPrim = "Tree"',
)
GROVE = layer(
    'def Xform "Grove" {\n'
    + "".join(f'def "T{n}" (instanceable = true; references = @./tree.usda@) {{ {at(5 * n)} }}\n' for n in range(2))
    + "}",
    'defaultPrim = "Grove"',
)
CACHE_FIELDS = f'string primPath = "/Cache"\n{BOTH}double2[] active = [(1, 0), (10, 1)]\n'


def clips(fields):
    return f"clips = {{ dictionary default = {{\n{fields}\n}} }}"


def cache(fields=""):
    return layer(
        f'def "Prop" ({clips(CACHE_FIELDS + fields)}; references = @./prop.usda@) {{}}', 'defaultPrim = "Prop"'
    )


def instancer(name, body, metadata=""):
    return (
        f'def PointInstancer "{name}" ({metadata}) {{\nrel prototypes = <Bit>\nint[] protoIndices = [0, 0]\n'
        f"{body}\n{mesh('Bit', at(2))}}}\n"
    )


POSITIONS = "point3f[] positions.timeSamples = {0: [(0, 0, 0), (5, 0, 0)], 24: [(0, 9, 0), (5, 9, 0)]}\n"
VELOCITIES = "vector3f[] velocities.timeSamples = {0: [(0, 0, 3), (0, 0, 3)], 24: [(0, 0, 1), (0, 0, 1)]}\n"
TURNS = "quatf[] orientationsf.timeSamples = {0: [(1, 0, 0, 0), (1, 0, 0, 0)], 24: [(0, 0, 0, 1), (0, 0, 0, 1)]}\n"
SPINS = "vector3f[] angularVelocities.timeSamples = {0: [(0, 0, 90), (0, 90, 0)], 24: [(0, 0, 9), (0, 0, 9)]}\n"
SCALES = "float3[] scales.timeSamples = {0: [(1, 1, 1), (1, 1, 1)], 24: [(3, 3, 3), (2, 2, 2)]}\n"
FIRST_POSITIONS = "point3f[] positions.timeSamples = {4: [(0, 0, 0), (5, 0, 0)]}\n"
FIRST_VELOCITIES = "vector3f[] velocities.timeSamples = {4: [(0, 0, 24), (0, 9, 0)]}\n"
FROM_CLIP = 'string primPath = "/Cache"\nasset[] assetPaths = [@./clip.usda@]\ndouble2[] active = [(0, 0)]'


def edited_rig(edits):
    return {"root": layer(f'over "Rig" {{\n{edits}\n}}', "subLayers = [@./rig.usda@]"), "rig": layer(RIG)}


DUAL_QUATERNIONS = 'uniform token primvars:skel:skinningMethod = "dualQuaternion"\n'


def scaled_dual_quaternions(knee_scale):
    return edited_rig(f'{DUAL_QUATERNIONS}over "Take" {{ half3[] scales = [{knee_scale}, (1, 1, 1), (1, 1, 1)] }}')


def selected(size):
    return f'variants = {{ string size = "{size}" }}'


ROOF_SIZES = f'variantSet "size" = {{\n"low" {{ {at(0, 1)} }}\n"tall" {{ {at(0, 6)} }} }}'
ROOF = mesh("Roof", ROOF_SIZES, metadata=f'prepend variantSets = "size"\n{selected("low")}')
HOUSE = layer(f'def Xform "House" {{\n{ROOF}}}', 'defaultPrim = "House"')


def edited_house(name, edits):
    return f'def "{name}" (instanceable = true; references = @./house.usda@) {{\n{edits} }}\n'


SHOTS = {
    "instanceable with no arc": {
        "root": layer('def "A" (references = @./house.usda@</House>) { over "Wall" (instanceable = true) {} }'),
        "house": layer(
            f'def Xform "House" {{ def Xform "Roof" (instanceable = true) {{ {mesh("Tiles")} }}\n'
            f'def Xform "Wall" {{ {mesh("Bricks", at(4))} }} }}'
        ),
    },
    "instances inside instances": {
        "root": layer(
            "".join(f'def "H{n}" (instanceable = true; references = </All/House>) {{ {at(9 * n)} }}\n' for n in (0, 1))
            + 'over "All" { def Xform "House" { def "Tower" (instanceable = true; references = </All/Tower>) {} }\n'
            + f'def Xform "Tower" {{ {mesh("Body", MOVING)} }} }}'
        )
    },
    "instances edited through classes": {
        "root": layer(
            f'over "_part" {{ {MOVING} }}\nover "__class__" {{ over "Tree" {{ over "Crown" {{ {at(0, 7)} }} }} }}\n'
            'def "One" (instanceable = true; references = @./tree.usda@) { over "Trunk" (active = false) {} }\n'
            f'def "Many" (instanceable = true; references = @./grove.usda@) {{ {at(0, 0, 20)} }}'
        ),
        "grove": GROVE,
        "tree": TREE,
    },
    "internal references under offsets": {
        "root": layer("", "subLayers = [@./late.usda@ (offset = 5), @./fast.usda@]"),
        "late": layer(
            f'class "Lib" {{ {mesh("Body", MOVING)} }}\ndef Xform "A" (references = </Lib> (offset = 2)) {{}}'
        ),
        "fast": layer(f'def Xform "B" (payload = </Lib>) {{ {at(0, 9)} }}', "timeCodesPerSecond = 30"),
    },
    "a class edited over an offset": {
        "root": layer(
            f'over "_part" {{ {MOVING} }}\ndef "A" (references = @./tree.usda@ (offset = 5; scale = 2)) {{}}'
        ),
        "tree": TREE,
    },
    "one reference in two sublayers": {
        "root": layer('over "A" (prepend references = @./prop.usda@) {}', "subLayers = [@./late.usda@ (offset = 5)]"),
        "late": layer('def "A" (prepend references = @./prop.usda@) {}'),
        "prop": PROP,
    },
    "a class and an asset under one name": {
        "root": layer(
            f'def Xform "Prop" {{ class "Base" {{ {mesh("Plinth", at(0, -3))} }}\n'
            'def "Copy" (inherits = </Prop/Base>; references = @./prop.usda@) {} }\n'
            f'def "Other" (references = @./prop.usda@; inherits = </Prop/Base>) {{ {at(9)} }}'
        ),
        "prop": PROP,
    },
    "variant sets in their listed order": {
        "root": layer(
            'def Mesh "A" (references = @./prop.usda@</Prop/Lid>; prepend variantSets = ["size", "age"]\n'
            'variants = { string size = "big"\nstring age = "old" }) {\n'
            f'variantSet "age" = {{ "old" {{ point3f[] points = {corners(3)} }} }}\n'
            f'variantSet "size" = {{ "big" {{ point3f[] points = {corners(7)} }} }} }}'
        ),
        "prop": PROP,
    },
    "a default prim that is a path": {
        "root": layer('def "A" (references = @./inner.usda@) {}'),
        "inner": layer(f'def Xform "Group" {{ {mesh("Body", MOVING)} }}', 'defaultPrim = "/Group/Body"'),
    },
    "a payload that is switched off": {
        "root": layer(f'over "A" (payload = None) {{}}\n{mesh("B")}', "subLayers = [@./base.usda@]"),
        "base": layer('def "A" (payload = @./prop.usda@) {}'),
        "prop": PROP,
    },
    "faults that lose no geometry": {
        "root": layer(
            'def Material "Steel" (references = @./gone.usda@) {}\nclass "Unused" (references = @./gone.usda@) {}\n'
            f'def "A" (references = @./prop.usda@) {{ over "Lid" {{ {at(50)} }} }}',
            "relocates = { </A/Lid>: </A/Top> }",
        ),
        "prop": PROP,
    },
    "types that OpenUSD may not know": {
        "root": layer(
            f'def StudioXform "A" {{ {at(9)} {mesh("In")} }}\n'
            + mesh("B", at(0, 9)).replace("def Mesh", "def StudioMesh")
            + f'def GenerativeProcedural "C" {{ {at(0, 0, 9)} {mesh("In")} }}\n'
            + f'def Unknown "D" {{ token visibility = "invisible"\n{at(50)} {mesh("In", at(-9))} }}\n'
            + mesh("E", at(70) + 'uniform token purpose = "sketch"'),
            'fallbackPrimTypes = { token[] StudioXform = ["Xform"]\ntoken[] StudioMesh = ["Other", "Mesh"] }',
        )
    },
    "a quaternion of another length": {
        "root": layer(
            mesh("A", 'quatf xformOp:orient = (0.5, 0.5, 0, 0)\nuniform token[] xformOpOrder = ["xformOp:orient"]')
        )
    },
    "clips retimed by the shot": {
        "root": layer(
            f'def "A" (references = @./cache.usda@ (offset = 2); {clips("double2[] times = [(0, 20), (30, 0)]")}) {{}}'
        ),
        "cache": cache("double2[] times = [(0, 0), (30, 30)]"),
        "prop": layer(f'def Xform "Prop" {{ {mesh("Body")} }}', 'defaultPrim = "Prop"'),
    }
    | TWO_CLIPS,
    "clips with no times under an offset": {
        "root": layer('def "A" (references = @./cache.usda@ (offset = 5; scale = 0.5)) {}'),
        "cache": cache(),
        "prop": PROP,
    }
    | TWO_CLIPS,
    "clips on prototypes under an over": {
        "root": layer(
            f'def PointInstancer "I" ({clips(FROM_CLIP)}) {{\nrel prototypes = <Kinds/Bit>\n'
            "int[] protoIndices = [0]\npoint3f[] positions = [(5, 0, 0)]\n"
            f'over "Kinds" {{ def "Bit" (references = @./prop.usda@</Prop/Lid>) {{}} }} }}'
        ),
        "clip": layer(
            'over "Cache" { over "Kinds" { over "Bit" {\n'
            f"point3f[] points.timeSamples = {{0: {corners(1)}, 24: {corners(5)}}} }} }} }}"
        ),
        "prop": PROP,
    },
    "velocities in clips": {
        "root": layer(instancer("I", "point3f[] positions\nvector3f[] velocities", clips(FROM_CLIP))),
        "clip": layer(f'over "Cache" {{\n{POSITIONS}{VELOCITIES}}}'),
    },
    "velocities with one sample": {"root": layer(instancer("I", FIRST_POSITIONS + FIRST_VELOCITIES))},
    "velocities out of step": {"root": layer(instancer("I", POSITIONS + FIRST_VELOCITIES.replace("{4", "{0")))},
    "velocities but no spins": {"root": layer(instancer("I", POSITIONS + VELOCITIES + TURNS + SCALES))},
    "spins but no velocities": {"root": layer(instancer("I", POSITIONS + TURNS + SPINS))},
    "a deactivated prototype": {
        "root": layer(
            'def PointInstancer "I" { rel prototypes = [<On>, <Off>]\nint[] protoIndices = [0, 1]\n'
            f"{POSITIONS}{mesh('On')}{mesh('Off', metadata='active = false')} }}"
        )
    },
    "a binding that is only declared": edited_rig('over "Bones" { rel skel:animationSource }'),
    "a skin without the binding API": edited_rig('over "Hat" (apiSchemas = []) {}'),
    "a deactivated animation": edited_rig('over "Take" (active = false) {}'),
    "a deactivated blend shape": edited_rig('over "Skin" { over "Bulge" (active = false) {} }'),
    "an animation behind a relationship": edited_rig("rel take = </Rig/Take>\nrel skel:animationSource = </Rig.take>"),
    "dual quaternions": edited_rig(DUAL_QUATERNIONS),
    "dual quaternions with no scale": scaled_dual_quaternions("(1, 1, 1)"),
    "dual quaternions with a mirrored joint": scaled_dual_quaternions("(-2, 0.5, 1)"),
    "dual quaternions with a joint of no size": scaled_dual_quaternions("(0, 0, 0)"),
    "an up axis that is neither Y nor Z": {"root": layer(mesh("A"), 'upAxis = "X"')},
    "a variant that is selected inside an instance": {
        "root": layer("".join(edited_house(name, f'over "Roof" ({selected("tall")}) {{}}') for name in "ABCDEFG")),
        "house": HOUSE,
    },
    "a relocate inside an instance": {
        "root": layer(edited_house("A", ""), "relocates = { </A/Roof>: </A/Top> }"),
        "house": HOUSE,
    },
    "a reference into an edited instance": {
        "root": layer('def "Part" (references = @./street.usda@</A/Roof>) {}'),
        "street": layer(edited_house("A", f'over "Roof" {{ {at(9)} }}')),
        "house": HOUSE,
    },
    "a variant set that is not listed": {"root": HOUSE.replace('prepend variantSets = "size"', "")},
    "two assets of one file that share a class": {
        "root": layer('def "A" (references = [@./kit.usda@</Left>, @./kit.usda@</Right>]) {}'),
        "kit": layer(
            f'def Xform "Left" (inherits = </_base>) {{ {mesh("L")} }}\n'
            f'def Xform "Right" (inherits = </_base>) {{ {mesh("R", size=2)} }}\n'
            f'class "_base" {{ {at(4)} {mesh("Base", size=3)} }}'
        ),
    },
    "an asset with classes of its own inside a variant": {
        "root": layer('def "A" (references = @./asset.usda@</Asset>) {}'),
        "asset": layer(
            f'def Xform "Asset" (inherits = </_asset>; prepend variantSets = "size"; {selected("low")}) {{\n'
            f'variantSet "size" = {{ "low" {{\nclass "_part" {{ {at(7)} }}\n'
            f"{mesh('Own', at(1), metadata='inherits = </Asset/_part>')}"
            f"{mesh('Plain', metadata='inherits = </Asset/_part>')} }} }} }}\n"
            'class "_asset" {}'
        ),
    },
}
