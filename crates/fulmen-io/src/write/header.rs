//! What every cache writer is told before its first frame, and the trait that all of them implement.
//!
//! A frame has one *layer* for each effect. A layer's *channels* are its lines of lightning, which a cache holds as
//! curves or as tubes, and its *glows* are balls of light inside a cloud. A *still* is a scene with no frame numbers.

use std::any::Any;
use std::borrow::Cow;
use std::io::{self, Seek, Write};

use fulmen_geo::{Attribute, Frame, Up};

/// The time from the last sample of one frame to the first sample of the next, in frames.
///
/// Readers interpolate between two samples that have equal numbers of points, which would blend two unrelated bolts.
/// But they take samples this close together as one instant: OpenUSD within 1e-6 of a frame, and the Alembic library
/// within 1e-5 of a second.
pub const CUT_DURATION: f64 = 5e-7;

/// The size of the buffer in front of a cache's file.
pub const OUTPUT_BUFFER_BYTES: usize = 1 << 16;

/// The name under which Alembic, USD and OpenVDB files hold their recipe, the JSON text that says what made them.
pub const RECIPE_NAME: &str = "fulmen_recipe";

/// A kind of cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Alembic.
    Abc,
    /// Binary glTF.
    Glb,
    /// glTF as text, with its buffer embedded.
    Gltf,
    /// USD as text.
    Usda,
    /// Binary USD.
    Usdc,
    /// Binary USD in a zip package.
    Usdz,
}

impl Format {
    /// Whether it is one of the three kinds of USD.
    pub fn is_usd(self) -> bool {
        matches!(self, Self::Usda | Self::Usdc | Self::Usdz)
    }
}

/// The form that channels take in a cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CacheGeometry {
    /// A curve for each branch.
    Curves,
    /// A closed tube for each branch.
    Tubes,
    /// Both curves and tubes, as separate objects.
    Both,
}

impl CacheGeometry {
    pub(super) fn has_curves(self) -> bool {
        self != Self::Tubes
    }

    pub(super) fn has_tubes(self) -> bool {
        self != Self::Curves
    }
}

/// What is known of a file before its first frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    /// The frame rate, in frames a second.
    pub fps: f64,
    /// The file's frame numbers, which ascend and may have gaps. It is `None` for a still.
    pub frames: Option<Vec<i32>>,
    /// Whether the animation repeats, with its first frame following its last.
    pub loops: bool,
    /// The scene's up axis. USD, volumes and events keep it, whereas Alembic and glTF are always Y-up.
    pub up: Up,
    /// The length of a scene unit in metres. Positions stay in scene units: USD and event files record this number, and
    /// glTF scales a parent node by it.
    pub metres_per_unit: f64,
    /// The form of the channels. `None` gives the format's default, which is tubes in glTF and curves in the others.
    pub geometry: Option<CacheGeometry>,
    /// Whether Alembic curves come with a mesh that carries their attributes into Blender, whose importer drops
    /// attributes on curves.
    pub carrier: bool,
    /// Whether tubes have normals in Alembic and USD. In glTF they always do.
    pub normals: bool,
    /// The attributes to write. Curves have their width even if it is not listed.
    pub attributes: Vec<Attribute>,
    /// The number of faces round the tube of a bolt's trunk, which is its main channel.
    pub sides: u32,
    /// The most triangles that all the tubes of one frame may have.
    pub triangles: Option<u32>,
    /// Whether glTF holds one static mesh, which a game's shader animates.
    pub single_mesh: bool,
    /// The names of the layers that may have glows. In USD these have lights for their glows on every frame.
    pub glowing: Vec<String>,
    /// The name and version of the program that writes the file.
    pub application: String,
    /// JSON text that says what made the file.
    pub recipe: String,
}

impl Default for Header {
    /// A still with every attribute.
    fn default() -> Self {
        Self {
            fps: 24.0,
            frames: None,
            loops: false,
            up: Up::Z,
            metres_per_unit: 1.0,
            geometry: None,
            carrier: true,
            normals: false,
            attributes: Attribute::ALL.to_vec(),
            sides: 6,
            triangles: None,
            single_mesh: false,
            glowing: Vec::new(),
            application: "Fulmen".into(),
            recipe: "{}".into(),
        }
    }
}

impl Header {
    /// The frame that tubes are made from: `frame` itself, or a simpler one that keeps to the budget of triangles.
    pub(super) fn frame_for_tubes<'a>(&self, frame: &'a Frame) -> Cow<'a, Frame> {
        match self.triangles {
            Some(budget) => frame.within_budget(self.sides, budget as usize),
            None => Cow::Borrowed(frame),
        }
    }

    /// The frame numbers if there are two or more. It is `None` for a still, and for one file of a sequence.
    pub(super) fn animated_frames(&self) -> Option<&[i32]> {
        self.frames.as_deref().filter(|frames| frames.len() > 1)
    }

    /// The attributes that curves hold under their own names. The width is left out, since each format has a place for
    /// it.
    pub(super) fn curve_attributes(&self) -> impl Iterator<Item = Attribute> {
        self.attributes.iter().copied().filter(|&attribute| attribute != Attribute::Width)
    }
}

/// The work on one frame that was done before its turn to be written. Only its format's writer knows what it holds.
#[derive(Default)]
pub struct PreparedFrame(Option<Box<dyn Any + Send>>);

impl PreparedFrame {
    pub(super) fn new(contents: impl Any + Send) -> Self {
        Self(Some(Box::new(contents)))
    }

    pub(super) fn take<T: Any>(self) -> Option<T> {
        self.0?.downcast().ok().map(|contents| *contents)
    }
}

/// A cache that is being written.
pub trait Writer: Send {
    /// Takes the next of the header's frames, or the one frame of a still.
    fn push(&mut self, frame: &Frame) -> io::Result<()>;

    /// [`Writer::push`] for a frame that [`prepare`](super::prepare) has worked on, with the same format and header.
    fn push_prepared(&mut self, frame: &Frame, _: PreparedFrame) -> io::Result<()> {
        self.push(frame)
    }

    /// Stores this recipe in place of the header's. What went into a file may be known only after its last frame.
    fn replace_recipe(&mut self, recipe: String) -> io::Result<()>;

    /// Completes the file.
    fn finish(self: Box<Self>) -> io::Result<()>;
}

/// Where a cache's bytes go, such as a file or a buffer in memory.
pub trait OutputStream: Write + Seek + Send {}

impl<T: Write + Seek + Send> OutputStream for T {}

/// The error for a request that a writer or its format cannot meet. Trying again would not help.
pub fn invalid_input(message: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, message)
}
