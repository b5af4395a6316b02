//! The asset resolver through which the `openusd` crate gets a stage's layers.
//!
//! The crate never reads a file. It asks this resolver, which reads the layer with Fulmen's own parsers and answers
//! with the layer's *outline*: its prims and composition arcs as text. A layer that cannot be read is served as an
//! empty outline, and its fault is kept. So the fault is reported only if a prim that matters uses the layer.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::HashMap;
use std::io::{self, Cursor};
use std::rc::Rc;
use std::sync::Arc;

use openusd::ar::{Asset, ResolvedPath, Resolver};

use super::arc_limit::{InternalArcs, MAX_ARCS};
use super::assets::{LayerAddress, LayerStore};
use super::class_targets::hide_inner_classes;
use super::omissions::StageOmissions;
use super::outline::{CLASS_MARKER, empty_outline, outline};
use crate::read::error::{Fault, Loaded};
use crate::read::usd::layer::SdfLayer;

/// Ends the identifier of every layer, because the crate picks its parser by the extension.
const TEXT_SUFFIX: &str = " (outline).usda";
/// Ends the identifiers instead if the outlines are binary.
const BINARY_SUFFIX: &str = " (outline).usdc";

/// How often the crate may visit one spec that has arcs to classes, in one attempt to compose one prim. Classes that
/// inherit each other across references can make its graph grow without end, and it then comes back to the same specs.
const MAX_VISITS_TO_SPEC: usize = 10;

/// A handle to the resolver. The crate owns one clone, and Fulmen keeps another.
#[derive(Clone)]
pub struct OutlineResolver {
    state: Rc<ResolverState>,
}

struct ResolverState {
    store: RefCell<LayerStore>,
    /// The address of each layer, by the identifier that the crate knows it by.
    addresses: RefCell<HashMap<String, LayerAddress>>,
    /// Why a layer was served as an empty outline, by its identifier.
    faults: RefCell<HashMap<String, Fault>>,
    /// How many asset paths the crate has resolved since [`OutlineResolver::check_arc_count`] was last called.
    arc_count: Cell<usize>,
    /// How often the crate has visited each spec with arcs to classes, by the spec's marker and its layer.
    class_visits: RefCell<HashMap<String, usize>>,
    hidden: HiddenFromCrate,
    internal_arcs: RefCell<InternalArcs>,
}

/// What the outlines keep from the crate, for a stage that it could not compose otherwise.
#[derive(Clone, Default)]
pub struct HiddenFromCrate {
    /// Whether classes are hidden from the crate's search for them, as `class_targets.rs` describes.
    pub inner_classes: bool,
    pub omissions: StageOmissions,
}

impl OutlineResolver {
    pub fn new(store: LayerStore, hidden: HiddenFromCrate) -> Self {
        let state = ResolverState {
            store: RefCell::new(store),
            addresses: RefCell::default(),
            faults: RefCell::default(),
            arc_count: Cell::new(0),
            class_visits: RefCell::default(),
            hidden,
            internal_arcs: RefCell::default(),
        };
        Self { state: Rc::new(state) }
    }

    pub fn hidden(&self) -> &HiddenFromCrate {
        &self.state.hidden
    }

    pub fn store(&self) -> RefMut<'_, LayerStore> {
        self.state.store.borrow_mut()
    }

    /// The identifier by which the crate knows the layer at an address.
    pub fn identify(&self, address: LayerAddress) -> String {
        let suffix = if self.hidden().inner_classes { BINARY_SUFFIX } else { TEXT_SUFFIX };
        let identifier = format!("{address}{suffix}");
        self.state.addresses.borrow_mut().insert(identifier.clone(), address);
        identifier
    }

    pub fn address(&self, identifier: &str) -> Option<LayerAddress> {
        self.state.addresses.borrow().get(identifier).cloned()
    }

    /// The layer with this identifier, or the reason why the crate was given an empty outline for it.
    pub fn layer(&self, identifier: &str) -> Loaded<Arc<SdfLayer>> {
        if let Some(fault) = self.state.faults.borrow().get(identifier) {
            return Err(fault.clone());
        }
        let address = self.address(identifier).ok_or("a layer has no name")?;
        self.store().layer(&address)
    }

    /// Refuses the prim that was just composed if it followed too many arcs to other files, and starts a new count.
    pub fn check_arc_count(&self) -> Loaded<()> {
        self.state.class_visits.take();
        if self.state.arc_count.take() > MAX_ARCS {
            return Err(format!("composing it follows more than {MAX_ARCS} asset paths, which is the limit").into());
        }
        Ok(())
    }

    /// Stops the crate if one prim keeps leading it to the same spec. The crate has no way to cancel its work, so this
    /// unwinds through it, to the `catch_quietly` round each question.
    fn count_class_visit(&self, marker: &str, layer: Option<&ResolvedPath>) {
        let mut all_visits = self.state.class_visits.borrow_mut();
        let visits = all_visits.entry(format!("{marker}{layer:?}")).or_default();
        *visits += 1;
        if *visits > MAX_VISITS_TO_SPEC {
            std::panic::resume_unwind(Box::new(()));
        }
    }

    fn checked_outline(&self, identifier: &str) -> Loaded<String> {
        let layer = self.layer(identifier)?;
        let omissions = self.address(identifier).and_then(|address| self.hidden().omissions.layers.get(&address));
        let omissions = omissions.cloned().unwrap_or_default();
        // The outline comes first, because it refuses a path that is too long to count the arcs of quickly.
        let count_arcs = |text| self.state.internal_arcs.borrow_mut().add(&layer).map(|()| text);
        let text = outline(&layer, &omissions).and_then(count_arcs);
        text.map_err(|cause| layer.blame(cause.into()))
    }
}

/// Turns an error of the crate's into a fault that names layers as the user does.
pub fn crate_fault(error: impl std::fmt::Display) -> Fault {
    format!("{error:#}").replace(TEXT_SUFFIX, "").replace(BINARY_SUFFIX, "").into()
}

impl Resolver for OutlineResolver {
    fn create_identifier(&self, asset: &str, anchor: Option<&ResolvedPath>) -> String {
        if asset.starts_with(CLASS_MARKER) {
            self.count_class_visit(asset, anchor);
            return asset.to_owned();
        }
        self.state.arc_count.update(|count| count + 1);
        if self.state.arc_count.get() > MAX_ARCS {
            // An empty identifier leads to no layer, which brings the crate's work on this prim to an end.
            return String::new();
        }
        if asset.is_empty() || self.address(asset).is_some() {
            return asset.to_owned();
        }
        let anchor = anchor.and_then(|anchor| self.address(&anchor.to_string()));
        let anchor = anchor.unwrap_or_else(|| self.store().root.clone());
        let address = self.store().locate(asset, &anchor);
        self.identify(address)
    }

    fn resolve(&self, identifier: &str) -> Option<ResolvedPath> {
        // A missing file counts as resolved here, because opening it gives a better error.
        self.address(identifier).map(|_| ResolvedPath::new(identifier))
    }

    fn resolve_for_new_asset(&self, _: &str) -> Option<ResolvedPath> {
        None
    }

    fn open_asset(&self, path: &ResolvedPath) -> io::Result<Box<dyn Asset>> {
        let identifier = path.to_string();
        let text = self.checked_outline(&identifier).unwrap_or_else(|fault| {
            self.state.faults.borrow_mut().insert(identifier, fault);
            empty_outline()
        });
        // The crate starts on the prim again after each layer that it loads.
        self.state.class_visits.take();
        let bytes = if self.hidden().inner_classes {
            hide_inner_classes(&text).map_err(io::Error::other)?
        } else {
            text.into_bytes()
        };
        Ok(Box::new(Cursor::new(bytes)))
    }
}
