//! Reads a USD stage as a model: a hierarchy of nodes, each of which can be placed and shaped at any time.
//!
//! A *stage* is a tree of *prims* that is composed from one or more files, its *layers*. USD counts time in *time
//! codes*, and a stage says how many make a second.
//!
//! | Module | Job |
//! |---|---|
//! | `layer` | Parses one file |
//! | `stage` | Composes the layers, and resolves the values of attributes |
//! | `prim_types`, `schema`, `visibility` | Say what each type of prim and its attributes mean |
//! | `shapes` | Gives each prim's geometry |
//! | `nodes` | Lists the prims as the model's nodes |

mod layer;
mod nodes;
mod prim_types;
mod schema;
mod shapes;
mod stage;
mod visibility;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fulmen_geo::Up;

use self::layer::{DEFAULT_RATE, SAME_TIME, SdfLayer, SdfValue};
use self::nodes::{NodeSource, StageNodes};
use self::shapes::StageShapes;
use self::stage::{ComposedStage, LayerStore};
use super::error::{Loaded, Parsed};
use super::geometry::Geometry;
use super::hierarchy::{ClipTime, Evaluator, Hierarchy, Placed, Placement, cover};

/// The unit of a stage that gives none is the centimetre.
const DEFAULT_METRES_PER_UNIT: f64 = 0.01;
/// A rate or a unit outside this range is taken for damage.
const PLAUSIBLE_VALUES: Range<f64> = 1e-12..1e12;
/// If a stage gives `timeCodesPerSecond` but no `framesPerSecond`, the former is taken for its frame rate, unless it is
/// above this.
const MAX_FRAME_RATE: f64 = 240.0;
/// A rate that is within this many frames a second of a television rate is taken for that rate.
const TELEVISION_RATE_TOLERANCE: f64 = 0.005;

/// Reads a stage, and adds the other files that it uses to `files`.
pub(super) fn read(path: &Path, files: &mut Vec<PathBuf>) -> Loaded<Hierarchy> {
    let stage = ComposedStage::open(path)?;
    let root_layer = stage.root_layer.clone();
    let stated_fps = positive_number(&root_layer, "framesPerSecond")?.map(exact_rate);
    let stated_codes_per_second = positive_number(&root_layer, "timeCodesPerSecond")?.map(exact_rate);
    let codes_per_second = stated_codes_per_second.or(stated_fps).unwrap_or(DEFAULT_RATE);
    // Blender writes only the rate of the time codes.
    let fps = stated_fps.or(stated_codes_per_second.filter(|&rate| rate <= MAX_FRAME_RATE)).unwrap_or(DEFAULT_RATE);
    let metres_per_unit = positive_number(&root_layer, "metersPerUnit")?.unwrap_or(DEFAULT_METRES_PER_UNIT);
    // OpenUSD allows only Y and Z, but hands on whatever is written. Blender 4.5 takes any other axis for Y.
    let up = if root_layer.root.get("upAxis").and_then(SdfValue::text) == Some("Z") { Up::Z } else { Up::Y };

    let shapes = StageShapes::new(stage, codes_per_second, metres_per_unit)?;
    let mut other_files = shapes.stage.other_files.clone();
    other_files.extend(shapes.volumes.values().flatten().flat_map(|field| field.files.clone()));
    files.extend(other_files);
    let StageNodes { nodes, sources } = StageNodes::new(&shapes)?;
    let hierarchy = Hierarchy::new("USD", up, nodes, UsdEvaluator { shapes, sources });
    Ok(Hierarchy { fps: Some(fps), metres_per_unit: Some(metres_per_unit), ..hierarchy })
}

/// A rate or a unit in a layer's metadata, if the layer gives it.
fn positive_number(layer: &SdfLayer, name: &str) -> Parsed<Option<f64>> {
    match layer.root.get(name).and_then(SdfValue::number) {
        Some(number) if !PLAUSIBLE_VALUES.contains(&number) => Err(format!("its {name} is {number}")),
        number => Ok(number),
    }
}

/// Restores a television rate, which is a whole number times 1000/1001. It is often written with few digits, as 23.976,
/// and that would put late frames just before their samples.
fn exact_rate(rate: f64) -> f64 {
    let television_rate = (rate * 1.001).round() * 1000.0 / 1001.0;
    let is_television = rate.fract() != 0.0 && (television_rate - rate).abs() < TELEVISION_RATE_TOLERANCE;
    if is_television { television_rate } else { rate }
}

/// The *recipe* in a layer that Fulmen wrote, which is the JSON text that says what made the file.
pub(crate) fn recipe(path: &Path) -> Option<String> {
    LayerStore::new(path).ok()?.root_layer().ok()?.recipe.clone()
}

struct UsdEvaluator {
    shapes: StageShapes,
    /// The source of each node.
    sources: Vec<NodeSource>,
}

impl UsdEvaluator {
    /// A frame that was converted to seconds must land on its whole time code again, in spite of rounding.
    fn time_code(&self, time: ClipTime) -> f64 {
        let code = time.seconds * self.shapes.codes_per_second;
        if (code - code.round()).abs() < SAME_TIME { code.round() } else { code }
    }

    fn placement(&self, source: &NodeSource, time: f64) -> Loaded<Placement> {
        if let Some(joint) = source.joint {
            let matrix = self.shapes.skeleton(source.prim)?.pose(time)?[joint];
            return Ok(Placement { matrix, ..Placement::STILL });
        }
        let local = self.shapes.local_transform(source.prim, time)?;
        let visible = self.own_visibility(source.prim, time)?;
        Ok(Placement { matrix: local.matrix, inherits: local.inherits, visible, ..Placement::STILL })
    }

    /// Whether a prim is shown, or `None` if it is shown whenever its parent is.
    ///
    /// A prim whose `purpose` is rendered or not just as its parent's is gives `None`. So if a scene selects a prim
    /// whose purpose is `proxy`, which shows that prim, the prims under it are shown too.
    fn own_visibility(&self, prim: usize, time: f64) -> Loaded<Option<bool>> {
        let stage = &self.shapes.stage;
        if visibility::is_invisible(stage.opinions(prim), time)? {
            return Ok(Some(false));
        }
        let is_parent_rendered =
            stage.prims[prim].parent.map_or(Ok(true), |parent| visibility::is_rendered(stage, parent))?;
        let is_rendered = visibility::is_rendered(stage, prim)?;
        if is_rendered == is_parent_rendered {
            return Ok(None);
        }
        // A rendered prim under a proxy is shown in spite of its parent, unless an ancestor is invisible.
        let mut is_shown = is_rendered;
        for ancestor in stage.ancestry(prim) {
            is_shown = is_shown && !visibility::is_invisible(stage.opinions(ancestor), time)?;
        }
        Ok(Some(is_shown))
    }
}

impl Evaluator for UsdEvaluator {
    fn span(&self, node: usize, _: Option<usize>) -> Option<[f64; 2]> {
        let source = &self.sources[node];
        let codes = [source.placement_span, source.geometry_span].into_iter().flatten().reduce(cover)?;
        Some(codes.map(|code| code / self.shapes.codes_per_second))
    }

    fn extrapolates(&self) -> bool {
        self.shapes.has_instance_velocities
    }

    fn place(&self, node: usize, time: ClipTime) -> Loaded<Placement> {
        let source = &self.sources[node];
        if let Some(&placement) = source.still_placement.get() {
            return Ok(placement);
        }
        let placement = self.placement(source, self.time_code(time))?;
        // Whether a prim with a purpose is shown can depend on its ancestors' visibility, which may be animated.
        let depends_on_ancestors = source.joint.is_none() && self.shapes.stage.opinions(source.prim).has("purpose");
        if source.placement_span.is_none() && !depends_on_ancestors {
            source.still_placement.get_or_init(|| placement);
        }
        Ok(placement)
    }

    fn geometry(&self, node: usize, time: ClipTime, _placed: &Placed) -> Loaded<Option<Arc<Geometry>>> {
        let source = &self.sources[node];
        if !source.has_geometry {
            return Ok(None);
        }
        Ok(Some(self.shapes.geometry(source.prim, self.time_code(time), 0)?))
    }
}
