//! USD's curves, cameras and masks, and what it refuses. `tests/sets` holds composition to OpenUSD's own.

use std::sync::Arc;

use fulmen_geo::{Collider, Correspondence, Fit, Mark, Mask, Omission};
use fulmen_io::read::{Model, ReadOptions};
use glam::{DVec2, DVec3, dvec3};

use super::{assert_near, open, pose, refused, triangles, uniform};

const SQUARE: &str = "point3f[] points = [(0, 0, 0), (6, 0, 0), (6, 6, 0), (0, 6, 0)]";

fn layer(body: &str) -> String {
    format!("#usda 1.0\n(upAxis = \"Z\"; metersPerUnit = 1)\n{body}")
}

fn line(kind: &str, keys: &str) -> Vec<DVec3> {
    let model = open("a.usda", layer(&format!("def {kind} 'a' {{ {SQUARE}; int[] curveVertexCounts = [4]; {keys} }}")));
    pose(&model.unwrap(), None, 0.0).lines[0].clone()
}

#[test]
fn each_kind_of_curve_has_its_ends_and_middle() {
    let basis =
        |basis: &str, wrap: &str| line("BasisCurves", &format!("token basis = '{basis}'; token wrap = '{wrap}'"));
    let cases = [
        (basis("bezier", "nonperiodic"), [[0.0, 0.0], [4.5, 3.0], [0.0, 6.0]]),
        (basis("bspline", "nonperiodic"), [[5.0, 1.0], [5.75, 3.0], [5.0, 5.0]]),
        (basis("bspline", "pinned"), [[0.0, 0.0], [5.75, 3.0], [0.0, 6.0]]),
        (basis("bspline", "periodic"), [[5.0, 1.0], [1.0, 5.0], [5.0, 1.0]]),
        (basis("catmullRom", "nonperiodic"), [[6.0, 0.0], [6.75, 3.0], [6.0, 6.0]]),
        (basis("catmullRom", "pinned"), [[0.0, 0.0], [6.75, 3.0], [0.0, 6.0]]),
        (line("BasisCurves", "token type = 'linear'; token wrap = 'periodic'"), [[0.0, 0.0], [6.0, 6.0], [0.0, 0.0]]),
        (
            line("NurbsCurves", "int[] order = [4]; double[] knots = [0, 0, 0, 0, 1, 1, 1, 1]"),
            [[0.0, 0.0], [4.5, 3.0], [0.0, 6.0]],
        ),
        (
            line("HermiteCurves", "vector3f[] tangents = [(0, 0, 0), (8, 0, 0), (0, 0, 0), (0, 0, 0)]"),
            [[0.0, 0.0], [7.0, 3.0], [0.0, 6.0]],
        ),
    ];
    for (line, expected) in cases {
        for (found, [x, y]) in [0, line.len() / 2, line.len() - 1].map(|at| line[at]).into_iter().zip(expected) {
            assert_near(found, [x, y, 0.0]);
        }
    }
}

#[test]
fn a_transform_marks_a_place_unless_it_holds_a_shape() {
    let at = |x| format!("double3 xformOp:translate = ({x}, 0, 0); token[] xformOpOrder = ['xformOp:translate']");
    let guide =
        format!("def Xform 'guide' {{ def BasisCurves 'shape' {{ {SQUARE}; int[] curveVertexCounts = [4] }} }}");
    let tips = format!(
        "def Scope 'tips' {{ def Xform 'a' {{ {} }} def Xform 'b' {{ {} }} def Material 'm' {{}} }}",
        at(1),
        at(2)
    );
    let model = open("a.usda", layer(&format!("{guide} {tips}"))).unwrap();
    assert_eq!(pose(&model, Some("guide"), 0.0).locators, []);
    assert_eq!(pose(&model, Some("tips"), 0.0).locators, [DVec3::X, dvec3(2.0, 0.0, 0.0)]);
}

#[test]
fn primvars_of_every_interpolation_are_masks() {
    let primvars = "float[] primvars:point = [0, 1] (interpolation = 'vertex'); int[] primvars:point:indices = [1, 0, 0, 1]
        float[] primvars:face = [1, 0] (interpolation = 'uniform')
        color3f[] primvars:Col = [(0, 1, 0), (0, 0, 0), (0, 0, 0), (0, 0, 0), (0, 0, 0), (0, 0, 1)] (interpolation = 'faceVarying')
        color3f[] primvars:displayColor = [(0.25, 0, 0)]
        float[] primvars:short = [1] (interpolation = 'vertex')";
    let faces = "int[] faceVertexCounts = [3, 3]; int[] faceVertexIndices = [0, 1, 2, 0, 2, 3]";
    let model = open("a.usda", layer(&format!("def Mesh 'a' {{ {SQUARE}; {faces}; {primvars} }}"))).unwrap();
    let mask =
        |name| Mask::new(&pose(&model, None, 0.0), name).map(|mask| [0, 1, 2, 3].map(|point| mask.at_point(0, point)));
    assert_eq!(mask("point"), Ok([1.0, 0.0, 0.0, 1.0]));
    assert_eq!(mask("face"), Ok([0.5, 1.0, 0.5, 0.0]));
    assert_eq!(mask("Col.g"), Ok([0.5, 0.0, 0.0, 0.0]));
    assert_eq!(mask("color"), Ok([0.25; 4]));
    assert!(format!("{:?}", mask("short")).contains("a.usda: primvars:short has 1 values"));
}

#[test]
fn render_settings_give_a_camera_its_picture() {
    let camera =
        "def Camera 'cam' { float focalLength = 0.35; float horizontalAperture = 0.36; float verticalAperture = 0.24 }";
    let lens =
        |more: &str| pose(&open("a.usda", layer(&format!("{camera} {more}"))).unwrap(), None, 0.0).camera.unwrap().lens;
    assert!(lens("").sensor.abs_diff_eq(DVec2::new(36.0, 24.0), 1e-4));
    assert_eq!(lens("").fit, Fit::Horizontal);
    let rendered = lens(
        "def RenderSettings 'all' { rel camera = </cam>; rel products = </beauty>; float pixelAspectRatio = 3
            float4 dataWindowNDC = (-0.25, 0, 1.125, 1.5) }
         def RenderProduct 'beauty' { float pixelAspectRatio = 2 }",
    );
    assert_eq!((rendered.pixel_aspect, rendered.fit, rendered.overscan), (2.0, Fit::Overscan, [0.5, 0.25, 1.0, 0.0]));
}

#[test]
fn a_path_that_could_be_followed_without_end_is_refused() {
    let deep = format!("<{}>", "/a".repeat(20_000));
    for (path, words) in [("<a}/b>", "not a valid path"), ("</a}{/b>", "not a valid path"), (&deep, "limit")] {
        refused("a.usda", layer(&format!("def Mesh 'a' {{ rel skel:skeleton = {path} }}")), words);
        refused("a.usda", layer(&format!("def 'a' (inherits = {path}) {{}}")), words);
        refused("a.usda", format!("#usda 1.0\n(relocates = {{ </a/b>: {path} }})"), words);
    }
}

#[test]
fn what_would_be_read_wrongly_is_refused_by_name() {
    let spline = "double xformOp:rotateZ.spline = { 1: 0; post curve (1, 2), 9: 90; pre (1, 0) }; token[] xformOpOrder = ['xformOp:rotateZ']";
    refused(
        "a.usda",
        layer(&format!("def Cube 'box' {{ {spline} }}")),
        "object \"box\": xformOp:rotateZ: animation splines",
    );
    assert!(open("a.usda", layer("def Cube 'box' { float heat.spline = { 1: 0 } }")).is_ok());
    refused("a.usda", layer("def Mesh 'a' { point3f[] points = edit [append (1, 2, 3)] }"), "array edits");
    refused("a.usda", layer("def 'a' { def 'b' (payload = @./gone.usd@) {} }"), "/a/b: its payload: ");
    refused("a.usda", layer("def 'a' (references = @./gone.usd@) {}"), "gone.usd: there is no such file");
    refused("a.usda", "#usda 1.0\n(subLayers = [@gone.usd@])", "gone.usd: there is no such file");
    for target in ["</b>", "</c/b>", "@./a.usda@</b>"] {
        refused(
            "a.usda",
            layer(&format!("def 'a' {{ def 'b' (references = {target}) {{}} }} def 'c' {{}}")),
            "/b> in ",
        );
    }
    refused(
        "a.usda",
        layer(
            "def 'a' (clips = { dictionary d = { asset[] assetPaths = [@gone.usd@]; double2[] active = [(0, 0)] } }) {}",
        ),
        "gone.usd",
    );
    refused("a.usda", layer("\n\ndef Mesh 'a' { int[] x = [1, b] }"), "line 5: expected a number, but found \"b]\"");
    refused(
        "a.usda",
        layer(&format!("def Mesh 'a' {{ point3f[] points = [{}(1, 2)] }}", "(0, 0, 0),\n".repeat(99))),
        "line 102",
    );
    let circular = "def PointInstancer 'a' { rel prototypes = </a>; int[] protoIndices = [0] }";
    for (body, words) in [("def NurbsPatch 'a' {}", "NURBS"), (circular, "own prototypes")] {
        let omitted = pose(&open("a.usda", layer(body)).unwrap(), None, 0.0).omitted.clone();
        assert!(matches!(omitted, Some(Omission::Unreadable(cause)) if cause.contains(words)));
    }
}

#[test]
fn the_stage_says_which_render_settings_count() {
    let settings = |name: &str, aspect: u32| {
        format!("def RenderSettings '{name}' {{ rel camera = </cam>; float pixelAspectRatio = {aspect} }}")
    };
    let stage = format!(
        "#usda 1.0\n(renderSettingsPrimPath = '/final')\ndef Camera 'cam' {{}} {} {}",
        settings("draft", 1),
        settings("final", 2)
    );
    let camera = pose(&open("a.usda", stage).unwrap(), None, 0.0).camera.unwrap();
    assert_eq!(camera.lens.pixel_aspect, 2.0);
}

#[test]
fn a_cache_is_known_by_its_recipe_and_not_by_its_doc() {
    // In a cache, a mesh with no texture coordinates is a helper, and blocks nothing.
    let mesh =
        format!("def Mesh 'a' {{ {SQUARE}; int[] faceVertexCounts = [4]; int[] faceVertexIndices = [0, 1, 2, 3] }}");
    let triangle_count = |metadata: &str| {
        let model = open("a.usda", format!("#usda 1.0\n({metadata})\n{mesh}")).unwrap();
        triangles(&pose(&model, None, 0.0)).len()
    };
    assert_eq!(triangle_count("doc = 'Fulmen test set'"), 2);
    assert_eq!(triangle_count("customLayerData = { string fulmen_recipe = '{}' }"), 0);
}

#[test]
fn a_volume_that_lacks_its_file_spoils_only_a_selection_of_volumes() {
    let volume = "def Volume 'smoke' { rel field:density = <grid>
        def OpenVDBAsset 'grid' { asset filePath = @./gone.vdb@ } }";
    let model = open("a.usda", layer(&format!("def Cube 'box' {{}} {volume}"))).unwrap();
    assert_eq!(pose(&model, None, 0.0).omitted, None);
    let omitted = pose(&model, Some("smoke"), 0.0).omitted.clone();
    assert!(matches!(omitted, Some(Omission::Unreadable(cause)) if cause.contains("gone.vdb: there is no such file")));
}

#[test]
fn a_class_that_maps_back_onto_itself_does_not_overflow_the_stack() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("b.usda"), layer("def Xform 'C' { def Cube 'Y' {} }")).unwrap();
    let root = folder.path().join("root.usda");
    std::fs::write(&root, layer("def 'B' (references = @./b.usda@</C>; inherits = </C/X>) {}")).unwrap();
    let cube = Model::open(&root).unwrap().object(None, &ReadOptions::default()).unwrap().pose(0.0).unwrap();
    assert_eq!(triangles(&cube).len(), 12);
}

/// How many frames [`shuffled_ids`] lists.
const SHUFFLED_FRAMES: usize = 12;

/// For each frame, the ids of five out of eight particles, in a random order.
fn shuffled_ids() -> Vec<Vec<u32>> {
    let mut random = uniform(7);
    let mut frame = || {
        let mut ranked = Vec::from_iter((0..8).map(|id| (random(), id)));
        ranked.sort_by(|(one, _), (other, _)| one.total_cmp(other));
        ranked.into_iter().map(|(_, id)| id).take(5).collect()
    };
    (0..SHUFFLED_FRAMES).map(|_| frame()).collect()
}

/// The samples of `ids` and of a position attribute. The particle with id i is at (10 i, frame, 0).
fn particle_samples(position_name: &str, frames: &[Vec<u32>]) -> String {
    let mut ids = String::new();
    let mut positions = String::new();
    for (frame, frame_ids) in frames.iter().enumerate() {
        let points = Vec::from_iter(frame_ids.iter().map(|id| format!("({}, {frame}, 0)", 10 * id)));
        ids += &format!("{frame}: {frame_ids:?},");
        positions += &format!("{frame}: [{}],", points.join(","));
    }
    format!("int64[] ids.timeSamples = {{ {ids} }}; point3f[] {position_name}.timeSamples = {{ {positions} }}")
}

#[test]
fn a_particle_keeps_its_identity_and_is_never_blended_into_another() {
    let frames = shuffled_ids();
    let points = format!("def Points 'a' {{ {} }}", particle_samples("points", &frames));
    let instancer = format!(
        "def PointInstancer 'a' {{ int[] protoIndices = [0, 0, 0, 0, 0]; {} }}",
        particle_samples("positions", &frames)
    );
    for body in [points, instancer] {
        let model = open("a.usda", layer(&body)).unwrap();
        for frame in 0..SHUFFLED_FRAMES - 1 {
            let [now, between, next] = [0.0, 0.5, 1.0].map(|step| pose(&model, None, (frame as f64 + step) / 24.0));
            let matches = Mark::matches(&now.marks(), &next.marks());
            for (index, position) in now.locators.iter().enumerate() {
                let survives = frames[frame + 1].contains(&(position.x as u32 / 10));
                let step = if survives { DVec3::Y } else { DVec3::ZERO };
                assert_near(between.locators[index], position + 0.5 * step);
                assert_eq!(matches[index].map(|index| next.locators[index]), survives.then(|| position + step));
            }
        }
    }
}

#[test]
fn a_place_on_an_instance_follows_that_instance() {
    let frames = shuffled_ids();
    let body = format!(
        "def PointInstancer 'a' {{ rel prototypes = <rock>; def Cube 'rock' {{}}
            int[] protoIndices = [0, 0, 0, 0, 0]; {} }}",
        particle_samples("positions", &frames)
    );
    let model = open("a.usda", layer(&body)).unwrap();
    let collider = |frame: usize| Arc::new(Collider::new(pose(&model, None, frame as f64 / 24.0)));
    for frame in 0..SHUFFLED_FRAMES - 1 {
        let now = collider(frame);
        let correspondence = Correspondence::new(now.clone(), collider(frame + 1));
        for &id in &frames[frame] {
            let top = now.nearest(dvec3(10.0 * f64::from(id) + 0.3, frame as f64, 5.0)).unwrap();
            let followed = correspondence.follow(top.anchor.unwrap());
            assert_eq!(followed.is_some(), frames[frame + 1].contains(&id), "instance {id} after frame {frame}");
            if let Some(followed) = followed {
                assert_near(followed.position, top.position + DVec3::Y);
            }
        }
    }
}
