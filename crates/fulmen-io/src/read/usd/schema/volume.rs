//! Reads a USD `Volume`, whose voxels are in an OpenVDB file.
//!
//! A volume has a relationship such as `field:density` for each of its *fields*. That leads to an `OpenVDBAsset` prim,
//! which names a file, perhaps another on each frame, and a grid in it. The grid is in the space of that prim.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::read::error::{Fault, Loaded};
use crate::read::geometry::Geometry;
use crate::read::hierarchy::{ClipTime, Placed};
use crate::read::input::open;
use crate::read::usd::stage::{ComposedStage, PrimOpinions, RelationshipTarget, locate_file};
use crate::read::vdb;

/// The attributes of a field that say which grid it is.
pub const FIELD_ATTRIBUTES: [&str; 2] = ["filePath", "fieldName"];
/// The fields that can stand for a volume, in order of preference. With neither, its first field does.
const PREFERRED_FIELDS: [&str; 2] = ["density", "surface"];

/// The field that gives a volume its shape.
pub struct VolumeField {
    /// The index of the `OpenVDBAsset` prim.
    pub prim: usize,
    /// The files that the field names at any time, and that exist.
    pub files: BTreeSet<PathBuf>,
    /// The field's name in the volume. It names the grid too, if the field's prim does not.
    name: String,
    /// The grid that was read last. A volume that only moves as a whole asks for the same grid on every frame.
    latest: Mutex<Option<LoadedGrid>>,
}

#[derive(Clone)]
struct LoadedGrid {
    file: PathBuf,
    name: String,
    geometry: Arc<Geometry>,
}

impl VolumeField {
    /// The field of the volume with this index.
    pub fn find(stage: &ComposedStage, volume: usize) -> Loaded<Self> {
        let active_fields = stage.fields(volume).filter(|(_, target)| !matches!(target, RelationshipTarget::Inactive));
        let rank = |name: &str| PREFERRED_FIELDS.iter().position(|preferred| name.eq_ignore_ascii_case(preferred));
        let best = active_fields.min_by_key(|(name, _)| rank(name).unwrap_or(PREFERRED_FIELDS.len()));
        let (name, target) = best.ok_or("the volume has no fields")?;
        let prim = target.prim().filter(|&prim| stage.prims[prim].is_defined);
        let prim = prim.ok_or_else(|| format!("its field {name:?} is not a defined prim"))?;
        let field = stage.opinions(prim);
        if field.type_name != "OpenVDBAsset" {
            return Err(
                format!("its field {name:?} is a {:?}, and only an OpenVDBAsset is read", field.type_name).into()
            );
        }
        let mut times = field.sample_times("filePath");
        if times.is_empty() {
            times.push(0.0);
        }
        let mut named_files = BTreeSet::new();
        for time in times {
            named_files.extend(file_at(field, time)?);
        }
        // A sequence may lack files on frames that the scene does not use, so it is refused here only if none of its
        // files exists.
        let files = BTreeSet::from_iter(named_files.iter().filter(|file| file.exists()).cloned());
        if let Some(first) = named_files.first()
            && files.is_empty()
        {
            return Err(format!("{}: there is no such file", first.display()).into());
        }
        Ok(Self { prim, files, name: name.into(), latest: Mutex::default() })
    }

    /// The grid at a time, in the space of the field's prim. It is empty while the field names no file.
    pub fn geometry(&self, stage: &ComposedStage, time: f64) -> Loaded<Arc<Geometry>> {
        let field = stage.opinions(self.prim);
        let Some(file) = file_at(field, time)? else { return Ok(Arc::default()) };
        let own_name = field.token("fieldName", time)?;
        let name = if own_name.is_empty() { self.name.clone() } else { own_name };
        let latest = || self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(grid) = latest().clone().filter(|grid| grid.file == file && grid.name == name) {
            return Ok(grid.geometry);
        }
        let geometry = read_grid(&file, &name).map_err(|fault| fault.within(file.display()))?;
        *latest() = Some(LoadedGrid { file, name, geometry: geometry.clone() });
        Ok(geometry)
    }
}

/// The file that a field names at a time, if it names one.
fn file_at(field: &PrimOpinions, time: f64) -> Loaded<Option<PathBuf>> {
    let value = field.get("filePath", time)?;
    let link = value.as_ref().and_then(|value| value.links().first()).filter(|link| !link.asset.is_empty());
    let Some(link) = link else { return Ok(None) };
    let Some(layer) = field.layer_at("filePath", time) else { return Ok(None) };
    match locate_file(&link.asset, layer) {
        Some(file) => Ok(Some(file)),
        None => Err(format!("{}: a volume's file is not read from inside a .usdz; unpack it", link.asset).into()),
    }
}

fn read_grid(file: &Path, name: &str) -> Loaded<Arc<Geometry>> {
    let grids = vdb::read(open(file)?)?;
    // A simulation writes a file with no grids for a frame on which there is nothing yet.
    if grids.nodes.is_empty() {
        return Ok(Arc::default());
    }
    let node = grids.nodes.iter().position(|node| node.name == name);
    let node = node.ok_or_else(|| format!("there is no grid named {name:?}"))?;
    if let Some(cause) = &grids.nodes[node].unreadable {
        return Err(Fault::from(cause.as_str()).within(name));
    }
    let geometry = grids.evaluator.geometry(node, ClipTime { seconds: 0.0, clip: None }, &Placed::default())?;
    Ok(geometry.unwrap_or_default())
}
